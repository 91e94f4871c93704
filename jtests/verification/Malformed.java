// A malformed attribute, name or descriptor is refused with HotSpot's text.
// modes: interp
import java.io.*;
import java.util.*;

public class Malformed extends ClassLoader {
    record Attribute(String name, int... words) { }

    static final int THIS = 2, STRING = 6;
    final List<String> texts = new ArrayList<>();

    int text(String text) {
        texts.add(text);
        return STRING + texts.size();
    }

    void attributes(DataOutputStream out, List<Attribute> all) throws IOException {
        out.writeShort(all.size());
        for (Attribute attribute : all) {
            out.writeShort(text(attribute.name));
            out.writeInt(2 * attribute.words.length);
            for (int word : attribute.words) out.writeShort(word);
        }
    }

    /** Defines a class with one static field and one native method. The attributes go to the `owner`. */
    void define(int version, String name, String field, String method, String owner, Attribute... given) throws IOException {
        var body = new ByteArrayOutputStream();
        var out = new DataOutputStream(body);
        for (int word : new int[] {0x21, THIS, 4, 0, 1, 0x8, text("f"), text(field)}) out.writeShort(word);
        attributes(out, owner.equals("field") ? List.of(given) : List.of());
        for (int word : new int[] {1, 0x100, text("m"), text(method)}) out.writeShort(word);
        attributes(out, owner.equals("method") ? List.of(given) : List.of());
        attributes(out, owner.equals("class") ? List.of(given) : List.of());

        var file = new ByteArrayOutputStream();
        out = new DataOutputStream(file);
        for (int word : new int[] {0xcafe, 0xbabe, 0, version, STRING + texts.size() + 1}) out.writeShort(word);
        int index = 1;
        for (String named : List.of(name, "java/lang/Object", "text")) {
            out.writeByte(1);
            out.writeUTF(named);
            out.writeByte(index + 1 == STRING ? 8 : 7);
            out.writeShort(index);
            index += 2;
        }
        for (String text : texts) {
            out.writeByte(1);
            out.writeUTF(text);
        }
        body.writeTo(file);
        try {
            System.out.println(defineClass(null, file.toByteArray(), 0, file.size()));
        } catch (LinkageError error) {
            System.out.println(error);
        }
    }

    static void with(String owner, Attribute... given) throws IOException {
        new Malformed().define(69, "Sample", "I", "()V", owner, given);
    }

    public static void main(String[] args) throws IOException {
        for (String owner : List.of("class", "field", "method")) {
            for (String name : List.of("Signature", "Synthetic", "Deprecated", "ConstantValue", "SourceFile", "EnclosingMethod", "NestHost",
                    "NestMembers", "PermittedSubclasses", "Record", "InnerClasses", "BootstrapMethods", "Exceptions", "MethodParameters")) {
                with(owner, new Attribute(name, 0, 0, 0));
            }
            with(owner, new Attribute("Signature", THIS));
            for (var twice : List.of(new Attribute("Signature", 1), new Attribute("RuntimeVisibleAnnotations", 0), new Attribute("Exceptions", 0))) {
                with(owner, twice, twice);
            }
        }
        Attribute host = new Attribute("NestHost", 4), members = new Attribute("NestMembers", 0);
        with("class", host, members);
        with("class", members, host);
        with("class", new Attribute("NestMembers", 1, 1));
        with("class", new Attribute("PermittedSubclasses", 1, 1));
        with("class", new Attribute("Record", 1));
        with("class", new Attribute("EnclosingMethod", 0, 0));
        with("class", new Attribute("EnclosingMethod", 1, 0));
        with("class", new Attribute("EnclosingMethod", 4, 1));
        for (String type : List.of("I", "[I", "Ljava/lang/Object;", "Ljava/lang/String;")) {
            new Malformed().define(69, "Sample", type, "()V", "field", new Attribute("ConstantValue", STRING));
        }
        for (int version : new int[] {48, 69}) {
            for (String type : List.of("L;", "La//b;", "La/;", "La", "[".repeat(256) + "I", "V")) {
                new Malformed().define(version, "Sample", type, "()V", "");
                new Malformed().define(version, "Sample", "I", "(" + type + ")V", "");
            }
            for (String name : List.of("a/b/", "a//b", "[La.b;")) new Malformed().define(version, name, "I", "()V", "");
        }
    }
}
