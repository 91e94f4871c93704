// Digests and counter modes, fed in pieces of every alignment, with counters that carry and wrap; modular powers.
// modes: interp warm gc
import java.math.BigInteger;
import java.security.MessageDigest;
import java.util.*;
import javax.crypto.*;
import javax.crypto.spec.*;

public class Cryptography {
    static final Random RANDOM = new Random(1);
    static final int[] PIECES = {0, 1, 15, 16, 17, 3, 64, 130, 1024, 1, 2100};

    static byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        RANDOM.nextBytes(bytes);
        return bytes;
    }

    static byte[] inPieces(Cipher cipher, byte[] input) throws Exception {
        byte[] output = new byte[3 + cipher.getOutputSize(input.length)];
        int from = 0, to = 3;
        for (int piece : PIECES) {
            to += cipher.update(input, from, piece, output, to);
            from += piece;
        }
        to += cipher.doFinal(input, from, input.length - from, output, to);
        return Arrays.copyOfRange(output, 3, to);
    }

    public static void main(String[] args) throws Exception {
        byte[] text = bytes(9001);
        for (String name : List.of("SHA-1", "SHA-224", "SHA-256", "SHA-384", "SHA-512")) {
            MessageDigest digest = MessageDigest.getInstance(name);
            for (int piece : PIECES) digest.update(text, piece % 7, piece);
            System.out.println(name + " " + HexFormat.of().formatHex(((MessageDigest) digest.clone()).digest(text)));
        }
        for (int size : new int[] {16, 24, 32}) {
            var key = new SecretKeySpec(bytes(size), "AES");
            byte[] counter = bytes(16);
            Arrays.fill(counter, (size - 16) / 2, 15, (byte) -1);
            Cipher cipher = Cipher.getInstance("AES/CTR/NoPadding");
            cipher.init(Cipher.ENCRYPT_MODE, key, new IvParameterSpec(counter));
            byte[] secret = inPieces(cipher, text), inPlace = text.clone();
            cipher.doFinal(inPlace, 0, inPlace.length, inPlace, 0);
            System.out.println(Arrays.hashCode(secret) + " " + Arrays.equals(secret, inPlace));

            var nonce = new GCMParameterSpec(128, bytes(size - 4));
            cipher = Cipher.getInstance("AES/GCM/NoPadding");
            cipher.init(Cipher.ENCRYPT_MODE, key, nonce);
            cipher.updateAAD(text, 1, size + 5);
            secret = inPieces(cipher, text);
            cipher.init(Cipher.DECRYPT_MODE, key, nonce);
            cipher.updateAAD(text, 1, size + 5);
            System.out.println(Arrays.hashCode(secret) + " " + Arrays.equals(cipher.doFinal(secret), text));
            try {
                cipher.doFinal(secret);
            } catch (AEADBadTagException e) {
                System.out.println("without the associated data: " + e.getMessage());
            }
        }
        for (int bits : new int[] {2, 31, 32, 33, 64, 65, 96, 128, 521, 1024}) {
            BigInteger full = BigInteger.ONE.shiftLeft(bits).subtract(BigInteger.ONE), power = new BigInteger(40, RANDOM);
            for (BigInteger modulus : List.of(full, full.add(BigInteger.TWO), new BigInteger(bits, RANDOM).setBit(bits - 1))) {
                for (BigInteger base : List.of(modulus.subtract(BigInteger.TWO), new BigInteger(bits + 9, RANDOM))) {
                    System.out.print(base.modPow(power, modulus).hashCode() + " ");
                }
            }
            System.out.println();
        }
        Cipher other = Cipher.getInstance("DES/CTR/NoPadding");
        other.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(bytes(8), "DES"), new IvParameterSpec(bytes(8)));
        System.out.println(Arrays.hashCode(inPieces(other, text)));
    }
}
