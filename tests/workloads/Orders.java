// Parses, groups and sorts made-up orders for 20 seconds, as a service might.
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

public class Orders {
    record Order(String customer, int cents) {}

    static final Pattern LINE = Pattern.compile("(\\w+) pays (\\d+)");

    static Order parse(String line) {
        Matcher matcher = LINE.matcher(line);
        matcher.find();
        return new Order(matcher.group(1), Integer.parseInt(matcher.group(2)));
    }

    static String summarize(int round) {
        List<String> lines = new ArrayList<>();
        for (int i = 0; i < 2000; i++) lines.add("customer" + i * round % 97 + " pays " + i);
        Map<String, Integer> totals = lines.stream().map(Orders::parse).collect(
            Collectors.groupingBy(Order::customer, Collectors.summingInt(Order::cents)));
        return totals.entrySet().stream()
            .sorted(Map.Entry.comparingByValue(Comparator.reverseOrder()))
            .map(total -> String.format("%s: %d", total.getKey(), total.getValue()))
            .collect(Collectors.joining("\n"));
    }

    public static void main(String[] arguments) {
        long end = System.nanoTime() + 20_000_000_000L;
        for (int round = 0; System.nanoTime() < end; round++) summarize(round % 1000);
    }
}
