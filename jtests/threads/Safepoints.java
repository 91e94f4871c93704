// A thread spinning on a volatile sees the store, and does not hold up a collection.
public class Safepoints {
    static volatile boolean started, stop;
    static int published;

    static void spin() {
        int[] mine = {41};
        started = true;
        while (!stop) {}
        System.out.println(mine[0] + published);
    }

    public static void main(String[] args) throws InterruptedException {
        Thread spinner = new Thread(Safepoints::spin);
        spinner.start();
        while (!started) Thread.onSpinWait();
        Thread.sleep(5);
        System.gc();
        published = 1;
        stop = true;
        spinner.join();
    }
}
