#include "plugins/dlfilter.h"

#include "plugins/dlfilter_services.h"
#include "plugins/shared_object.h"

#define PERF_S_OWN_FILTERS "/usr/lib/perf-core/dlfilters"

struct dlfilter {
	const char *name;
	int (*start)(void **state, void *context);
	int (*stop)(void *state, void *context);
	dlfilter_callback *filter_event_early, *filter_event;
	bool has_started;
	void *state;
	struct dlfilter_context context;
};

struct dlfilter *dlfilter_load(const char *name, char **arguments, size_t argument_count,
			       struct error *error)
{
	void *object = shared_object_open(name, PERF_S_OWN_FILTERS, error);
	struct dlfilter filter = { .name = name,
				   .context = { .arguments = arguments,
						.argument_count = (int)argument_count } };

	if (!object)
		return NULL;
	*(void **)&filter.start = shared_object_find(object, "start");
	*(void **)&filter.stop = shared_object_find(object, "stop");
	*(void **)&filter.filter_event_early = shared_object_find(object, "filter_event_early");
	*(void **)&filter.filter_event = shared_object_find(object, "filter_event");
	if (!filter.start && !filter.stop && !filter.filter_event_early && !filter.filter_event) {
		error_set(
			error,
			"%s is not a filter: it has none of start, stop, filter_event and filter_event_early",
			name);
		return NULL;
	}

	struct dlfilter_services *services = shared_object_find(object, "perf_dlfilter_fns");

	if (services)
		*services = dlfilter_services;
	return copy_bytes(&filter, sizeof filter);
}

static enum verdict take_resolved(void *opaque, struct resolved_sample *resolved,
				  struct error *error)
{
	struct dlfilter *filter = opaque;
	struct dlfilter_context *context = &filter->context;
	bool passes_filters = session_passes_filter(context->session, resolved);
	int answer = 0;

	dlfilter_context_set_sample(context, resolved, passes_filters);
	if (filter->filter_event_early)
		answer = filter->filter_event_early(filter->state, &context->sample, context);
	if (filter->filter_event && !answer && passes_filters)
		answer = filter->filter_event(filter->state, &context->sample, context);
	context->resolved = NULL;
	if (answer >= 0)
		return answer || !passes_filters ? VERDICT_DROP : VERDICT_KEEP;
	error_set(error, "%s failed at a sample, with %d", filter->name, answer);
	return VERDICT_FAIL;
}

bool dlfilter_start(struct dlfilter *filter, struct session *session, struct error *error)
{
	filter->context.session = session;
	session_add_stage(session, (struct stage){ filter, .take_resolved = take_resolved });

	int answer = filter->start ? filter->start(&filter->state, &filter->context) : 0;

	filter->has_started = answer >= 0;
	return filter->has_started ||
	       fail(error, "%s failed to start, with %d", filter->name, answer);
}

bool dlfilter_finish(struct dlfilter *filter, struct error *error)
{
	if (!filter)
		return true;

	int answer = filter->has_started && filter->stop
			     ? filter->stop(filter->state, &filter->context)
			     : 0;
	bool stopped =
		answer >= 0 || fail(error, "%s failed at the end, with %d", filter->name, answer);

	dlfilter_context_free(&filter->context);
	free(filter);
	return stopped;
}
