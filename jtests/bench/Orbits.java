/** Floating-point fields and square roots: bodies under gravity. */
public class Orbits {
    static final class Body {
        double x, y, z, vx, vy, vz, mass;
    }

    static void advance(Body[] bodies, double time) {
        for (int i = 0; i < bodies.length; i++) {
            Body a = bodies[i];
            for (int j = i + 1; j < bodies.length; j++) {
                Body b = bodies[j];
                double dx = b.x - a.x, dy = b.y - a.y, dz = b.z - a.z;
                double squared = dx * dx + dy * dy + dz * dz + 0.01;
                double pull = time / (squared * Math.sqrt(squared));
                a.vx += dx * b.mass * pull;
                a.vy += dy * b.mass * pull;
                a.vz += dz * b.mass * pull;
                b.vx -= dx * a.mass * pull;
                b.vy -= dy * a.mass * pull;
                b.vz -= dz * a.mass * pull;
            }
        }
        for (Body body : bodies) {
            body.x += body.vx * time;
            body.y += body.vy * time;
            body.z += body.vz * time;
        }
    }

    static long iteration() {
        var dice = new Bench.Dice();
        Body[] bodies = new Body[12];
        for (int i = 0; i < bodies.length; i++) {
            Body body = bodies[i] = new Body();
            body.x = dice.below(100);
            body.y = dice.below(100);
            body.z = dice.below(100);
            body.mass = 1 + dice.below(50);
        }
        for (int step = 0; step < 8000; step++) advance(bodies, 0.01);
        return Double.doubleToLongBits(bodies[0].x);
    }

    public static void main(String[] args) throws Exception {
        Bench.run(args, Orbits::iteration);
    }
}
