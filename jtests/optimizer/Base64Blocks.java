// Base64 at every length around its blocks, in place, and with a stray byte at each place.
// modes: warm default
// ijen-flags: -Xbatch -XX:CompileThresholdScaling=0.002
// CHECK-RUN: default -XX:+PrintInlining
// CHECK: Decoder::decodeBlock .*\(intrinsic\)
// CHECK: Encoder::encodeBlock .*\(intrinsic\)
import java.util.Arrays;
import java.util.Base64;
import java.util.Random;

public class Base64Blocks {
    static int decode(Base64.Decoder decoder, byte[] text, byte[] target) {
        try {
            return decoder.decode(text, target);
        } catch (IllegalArgumentException e) {
            return e.getMessage().hashCode();
        }
    }

    public static void main(String[] args) {
        Base64.Encoder[] encoders = {Base64.getEncoder(), Base64.getUrlEncoder().withoutPadding(), Base64.getMimeEncoder()};
        Base64.Decoder[] decoders = {Base64.getDecoder(), Base64.getUrlDecoder(), Base64.getMimeDecoder()};
        Random random = new Random(1);
        for (int length : new int[] {0, 1, 2, 3, 4, 5, 6, 23, 24, 25, 57, 58, 96, 767, 768, 769, 770, 771, 1536, 2400}) {
            byte[] bytes = new byte[length];
            random.nextBytes(bytes);
            for (Base64.Encoder encoder : encoders) {
                byte[] text = encoder.encode(bytes);
                for (int again = 0; again < 10; again++) text = encoder.encode(bytes);
                int hash = Arrays.hashCode(text);
                for (Base64.Decoder decoder : decoders) {
                    byte[] same = text.clone();
                    int decoded = decode(decoder, same, same);
                    hash = 31 * hash + decoded + (decoded == length ? Arrays.hashCode(same) : 0);
                    for (int at = 0; at < text.length; at += 1 + at / 8 * random.nextInt(4)) {
                        byte[] damaged = text.clone(), target = new byte[text.length];
                        damaged[at] = (byte) "=\n-+\u00c1".charAt(random.nextInt(5));
                        hash = 31 * hash + decode(decoder, damaged, target) + Arrays.hashCode(target);
                    }
                }
                System.out.println(length + " " + hash);
            }
        }
    }
}
