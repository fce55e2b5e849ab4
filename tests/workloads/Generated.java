/** Spins in innerSpin <- outerSpin <- main, then has jcmd write the perf map. */
public class Generated {
    static int innerSpin(int n) {
        int sum = 0;
        for (int i = 0; i < n; i++) sum = sum * 31 + i;
        return sum;
    }

    static int outerSpin() {
        int sum = 0;
        for (int i = 0; i < 1000; i++) sum ^= innerSpin(2000 + i);
        return sum;
    }

    public static void main(String[] arguments) throws Exception {
        int sum = 0;
        for (long end = System.nanoTime() + 1_000_000_000L; System.nanoTime() < end; ) sum ^= outerSpin();
        String pid = Long.toString(ProcessHandle.current().pid());
        String jcmd = System.getProperty("java.home") + "/bin/jcmd";
        new ProcessBuilder(jcmd, pid, "Compiler.perfmap").start().waitFor();
        System.out.println(pid + " " + sum);
    }
}
