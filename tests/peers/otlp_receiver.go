// otlp_receiver ADDRESS: the OpenTelemetry Collector's own receiver of profiles over HTTP. It prints
// a line of JSON for each request, before it answers.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"

	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/consumer/xconsumer"
	"go.opentelemetry.io/collector/pdata/pprofile"
	"go.opentelemetry.io/collector/receiver/otlpreceiver"
	"go.opentelemetry.io/collector/receiver/receivertest"
	"go.opentelemetry.io/collector/receiver/xreceiver"
)

type sample struct {
	Profile, Type string
	Labels        map[string]any
	Stack         []string
	Count, Period int64
}

func namesOf(tables pprofile.ProfilesDictionary, stack int32) (names []string) {
	for _, index := range tables.StackTable().At(int(stack)).LocationIndices().All() {
		for _, line := range tables.LocationTable().At(int(index)).Lines().All() {
			function := tables.FunctionTable().At(int(line.FunctionIndex()))
			names = append(names, tables.StringTable().At(int(function.NameStrindex())))
		}
	}
	return names
}

func samplesOf(tables pprofile.ProfilesDictionary, resource pprofile.ResourceProfiles) (all []sample) {
	for _, profile := range resource.ScopeProfiles().At(0).Profiles().All() {
		for _, each := range profile.Samples().All() {
			labels := resource.Resource().Attributes().AsRaw()
			for _, index := range each.AttributeIndices().All() {
				attribute := tables.AttributeTable().At(int(index))
				labels[tables.StringTable().At(int(attribute.KeyStrindex()))] = attribute.Value().AsRaw()
			}
			all = append(all, sample{
				profile.ProfileID().String(),
				tables.StringTable().At(int(profile.SampleType().TypeStrindex())),
				labels, namesOf(tables, each.StackIndex()), each.Values().At(0), profile.Period(),
			})
		}
	}
	return all
}

func consume(_ context.Context, profiles pprofile.Profiles) error {
	var all []sample
	for _, resource := range profiles.ResourceProfiles().All() {
		all = append(all, samplesOf(profiles.Dictionary(), resource)...)
	}
	return json.NewEncoder(os.Stdout).Encode(all)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	factory := otlpreceiver.NewFactory().(xreceiver.Factory)
	config := factory.CreateDefaultConfig()
	check(confmap.NewFromStringMap(map[string]any{"protocols::http::endpoint": os.Args[1]}).Unmarshal(config))
	consumer, err := xconsumer.NewProfiles(consume)
	check(err)
	receiver, err := factory.CreateProfiles(context.Background(), receivertest.NewNopSettings(factory.Type()), config, consumer)
	check(err)
	check(receiver.Start(context.Background(), componenttest.NewNopHost()))
	fmt.Println("ready")
	select {}
}
