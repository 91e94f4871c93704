/** Short-lived vectors that escape analysis can remove: shades a few spheres. */
public class RayTracer {
    record Vector(double x, double y, double z) {
        Vector plus(Vector v) { return new Vector(x + v.x, y + v.y, z + v.z); }

        Vector minus(Vector v) { return new Vector(x - v.x, y - v.y, z - v.z); }

        Vector times(double k) { return new Vector(x * k, y * k, z * k); }

        double dot(Vector v) { return x * v.x + y * v.y + z * v.z; }

        Vector unit() { return times(1 / Math.sqrt(dot(this))); }
    }

    record Sphere(Vector centre, double radius) {
        double distance(Vector origin, Vector direction) {
            Vector offset = centre.minus(origin);
            double along = offset.dot(direction);
            double gap = radius * radius - offset.dot(offset) + along * along;
            return gap < 0 || along < 0 ? Double.POSITIVE_INFINITY : along - Math.sqrt(gap);
        }
    }

    static final Vector LIGHT = new Vector(1, 2, -1).unit();

    static double trace(Sphere[] scene, Vector origin, Vector direction, int bounces) {
        Sphere nearest = null;
        double least = Double.POSITIVE_INFINITY;
        for (Sphere sphere : scene) {
            double distance = sphere.distance(origin, direction);
            if (distance > 1e-6 && distance < least) {
                least = distance;
                nearest = sphere;
            }
        }
        if (nearest == null) return 0.1;
        Vector point = origin.plus(direction.times(least)), normal = point.minus(nearest.centre()).unit();
        double light = Math.max(0, normal.dot(LIGHT));
        if (bounces == 0) return light;
        return light + 0.5 * trace(scene, point, direction.minus(normal.times(2 * direction.dot(normal))), bounces - 1);
    }

    public static void main(String[] args) throws Exception {
        Sphere[] scene = new Sphere[9];
        for (int i = 0; i < scene.length; i++) scene[i] = new Sphere(new Vector(i % 3 * 2 - 2, i / 3 * 2 - 2, 6 + i % 2), 1);
        Bench.run(args, () -> {
            long sum = 0;
            for (int y = -100; y < 100; y++) {
                for (int x = -100; x < 100; x++) sum += (int) (255 * trace(scene, new Vector(0, 0, 0), new Vector(x, y, 200).unit(), 2));
            }
            return sum;
        });
    }
}
