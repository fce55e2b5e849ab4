// Spends its time in Java stacks that are known. The argument chooses which.
import java.util.stream.IntStream;

public class Frames {
    static final long NANOSECONDS =
        (long) (1e9 * Double.parseDouble(System.getenv().getOrDefault("SECONDS_EACH", "0.15")));
    static volatile double total;

    static double spin(int count) {
        double sum = 0;
        for (int i = 0; i < count; i++) sum += Math.sqrt(i); // the hot line
        return sum;
    }

    static double small(int count) {
        return spin(count) + 1;
    }

    static void burn() {
        for (long end = System.nanoTime() + NANOSECONDS; System.nanoTime() < end; ) {
            total += small(20000);
        }
    }

    static class Shape {
        Shape() {
            größe_测试_𠀀();
        }

        void größe_测试_𠀀() {
            burn();
        }
    }

    static native void throughC();

    static void calledFromC() {
        burn();
    }

    static void streamer() {
        IntStream.range(0, 1).forEach(number -> burn());
    }

    static int descend(int depth) {
        if (depth > 0) return descend(depth - 1) + 1;
        burn();
        return 0;
    }

    static void copier() {
        long[] from = new long[1 << 16], to = new long[from.length];
        for (long end = System.nanoTime() + 3 * NANOSECONDS; System.nanoTime() < end; ) {
            copy(from, to);
        }
    }

    static void copy(long[] from, long[] to) {
        System.arraycopy(from, 0, to, 0, from.length);
    }

    static void inThread() {
        burn();
    }

    static void shapes() throws InterruptedException {
        new Shape();
        streamer();
        descend(1000);
        copier();
        Thread thread = new Thread(Frames::inThread);
        thread.start();
        thread.join();
    }

    static void parker() {
        burn();
        Thread.yield();
        burn();
    }

    // By reflection, since Java 17 has none.
    static void virtual() throws Exception {
        Runnable task = Frames::parker;
        ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task)).join();
    }

    static void sleeper() {
        try {
            Thread.sleep(60000);
        } catch (InterruptedException never) {
            throw new IllegalStateException(never);
        }
    }

    // Prints Java's own account of a thread that waits, and then works until it is killed.
    static void serve() throws InterruptedException {
        Thread thread = new Thread(Frames::sleeper);
        thread.start();
        while (thread.getState() != Thread.State.TIMED_WAITING) Thread.sleep(10);
        StringBuilder account = new StringBuilder();
        for (StackTraceElement frame : thread.getStackTrace()) {
            account.append(frame.getClassName() + "." + frame.getMethodName() + ":");
            account.append(Math.max(frame.getLineNumber(), 0) + " ");
        }
        System.out.println(account);
        while (true) streamer();
    }

    public static void main(String[] arguments) throws Exception {
        if (arguments[0].equals("shapes")) {
            shapes();
        } else if (arguments[0].equals("virtual")) {
            virtual();
        } else if (arguments[0].equals("serve")) {
            serve();
        } else {
            System.load(arguments[0]);
            throughC();
        }
    }
}
