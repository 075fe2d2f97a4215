import java.io.*;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import java.util.zip.*;
import javax.lang.model.element.*;
import javax.lang.model.util.ElementFilter;
import javax.tools.*;

/**
 * Compiles Main.java, whatever its public class and package are called, and any other sources into main.jar. It writes
 * the name of the class to start into main.args. Its arguments are javac's options, and two of its own:
 * `--main-class=NAME` chooses that class, and `--jvm-option=OPTION` is given to the program's JVM. What `-cp` names is
 * on the program's class path too.
 */
public class Compile {
    public static void main(String[] arguments) throws IOException {
        List<String> options = new ArrayList<>(List.of(arguments));
        List<String> chosenClasses = take(options, "--main-class=");
        List<String> runArguments = take(options, "--jvm-option=");
        int classPathAt = options.lastIndexOf("-cp") + 1;
        if (classPathAt > 0 && classPathAt < options.size()) {
            runArguments.addAll(List.of("-cp", "/box/main.jar:".concat(options.get(classPathAt))));
        }
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        Map<String, ByteArrayOutputStream> classes = new TreeMap<>();
        StandardJavaFileManager disk = compiler.getStandardFileManager(null, null, StandardCharsets.UTF_8);
        List<JavaFileObject> sources = new ArrayList<>();
        addSources("", sources);
        JavaFileManager files = new ForwardingJavaFileManager<>(disk) {
            public JavaFileObject getJavaFileForOutput(Location at, String name, JavaFileObject.Kind kind, FileObject by) {
                return new SimpleJavaFileObject(URI.create("solution:/class"), kind) {
                    public OutputStream openOutputStream() {
                        classes.put(name, new ByteArrayOutputStream());
                        return classes.get(name);
                    }
                };
            }
        };
        DiagnosticCollector<JavaFileObject> messages = new DiagnosticCollector<>();
        var task = (com.sun.source.util.JavacTask) compiler.getTask(null, files, messages, options, null, sources);
        for (Element type : task.analyze()) {
            if (!(type instanceof TypeElement)) continue;
            String file = com.sun.source.util.Trees.instance(task).getPath(type).getCompilationUnit().getSourceFile().getName();
            consider((TypeElement) type, task.getElements(), file.startsWith("included-") ? 2 : file.equals("Main.java") ? 1 : 0);
        }
        task.generate();
        for (String chosen : chosenClasses) start = chosen;
        boolean failed = false;
        for (Diagnostic<?> message : messages.getDiagnostics()) {
            System.out.println(message);
            failed |= message.getKind() == Diagnostic.Kind.ERROR;
        }
        if (!failed && start == null) System.out.println("No class has a method `public static void main(String[] args)`.");
        if (failed || start == null) System.exit(1);

        try (ZipOutputStream jar = new ZipOutputStream(new BufferedOutputStream(new FileOutputStream("main.jar")))) {
            for (String name : classes.keySet()) store(jar, name.replace('.', '/').concat(".class"), classes.get(name).toByteArray());
        }
        runArguments.add(start);
        List<String> lines = new ArrayList<>();
        for (String argument : runArguments) lines.add(quoted(argument));
        Files.write(Path.of("main.args"), lines);
    }

    /** Removes the options that start with the prefix, and returns their values. */
    static List<String> take(List<String> options, String prefix) {
        List<String> values = new ArrayList<>();
        for (String option : List.copyOf(options)) {
            if (!option.startsWith(prefix)) continue;
            options.remove(option);
            values.add(option.substring(prefix.length()));
        }
        return values;
    }

    /** Returns an argument as java reads it from a file of arguments. */
    static String quoted(String argument) {
        return String.join("", "\"", argument.replace("\\", "\\\\").replace("\"", "\\\""), "\"");
    }

    static void addSources(String folder, List<JavaFileObject> sources) throws IOException {
        for (String name : new TreeSet<>(List.of(new File("./".concat(folder)).list()))) {
            String path = folder.concat(name);
            if (new File(path).isDirectory()) addSources(path.concat("/"), sources);
            else if (name.endsWith(".java")) sources.add(source(path));
        }
    }

    static JavaFileObject source(String name) throws IOException {
        String text = new String(Files.readAllBytes(Path.of(name)), StandardCharsets.UTF_8);
        return new SimpleJavaFileObject(Path.of(name).toUri(), JavaFileObject.Kind.SOURCE) {
            public CharSequence getCharContent(boolean ignoreErrors) { return text; }
            public boolean isNameCompatible(String type, Kind kind) { return !type.endsWith("-info"); }
            public String getName() { return name; }
        };
    }

    static String start;
    static int best;

    /**
     * The file decides first: the problem's driver beats the first source, which beats the others. Then a usual main
     * method beats one that only Java 25 starts. Then a public top-level class wins, and then Main.
     */
    static void consider(TypeElement type, javax.lang.model.util.Elements elements, int fileRank) {
        for (ExecutableElement method : ElementFilter.methodsIn(elements.getAllMembers(type))) {
            if (!method.getSimpleName().contentEquals("main")) continue;
            var parameters = method.getParameters();
            boolean takesArguments = parameters.size() == 1
                && parameters.get(0).asType().toString().replace("...", "[]").equals("java.lang.String[]");
            boolean usual = takesArguments && method.getModifiers().containsAll(List.of(Modifier.PUBLIC, Modifier.STATIC));
            if (!usual && !(Runtime.version().feature() >= 25 && (takesArguments || parameters.isEmpty()))) continue;
            boolean isPublic = !type.getNestingKind().isNested() && type.getModifiers().contains(Modifier.PUBLIC);
            int rank = 1 + 8 * fileRank + (usual ? 4 : 0) + (isPublic ? 2 : 0) + (type.getSimpleName().contentEquals("Main") ? 1 : 0);
            if (rank > best) {
                best = rank;
                start = elements.getBinaryName(type).toString();
            }
        }
        for (TypeElement inner : ElementFilter.typesIn(type.getEnclosedElements())) consider(inner, elements, fileRank);
    }

    /** Uncompressed, which spares every test the inflater. */
    static void store(ZipOutputStream jar, String name, byte[] content) throws IOException {
        CRC32 checksum = new CRC32();
        checksum.update(content);
        ZipEntry entry = new ZipEntry(name);
        entry.setMethod(ZipEntry.STORED);
        entry.setTimeLocal(java.time.LocalDateTime.of(2000, 1, 1, 0, 0));
        entry.setSize(content.length);
        entry.setCrc(checksum.getValue());
        jar.putNextEntry(entry);
        jar.write(content);
    }
}
