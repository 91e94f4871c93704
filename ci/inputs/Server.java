import jakarta.servlet.http.*;
import java.io.IOException;
import java.net.URI;
import java.net.http.*;
import java.util.stream.IntStream;
import org.apache.catalina.startup.Tomcat;

/** Starts Tomcat on a free loopback port and sends it requests from several threads. */
public class Server {
    public static void main(String[] args) throws Exception {
        Tomcat tomcat = new Tomcat();
        tomcat.setSilent(true);
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        var context = tomcat.addContext("", null);
        Tomcat.addServlet(context, "reverse", new HttpServlet() {
            @Override
            protected void doPost(HttpServletRequest request, HttpServletResponse response) throws IOException {
                response.getWriter().print(new StringBuilder(request.getReader().readLine()).reverse() + request.getParameter("n"));
            }
        });
        context.addServletMappingDecoded("/reverse", "reverse");
        tomcat.start();

        String site = "http://127.0.0.1:" + tomcat.getConnector().getLocalPort();
        try (HttpClient client = HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).build()) {
            IntStream.range(0, 100)
                    .mapToObj(n -> HttpRequest.newBuilder(URI.create(site + (n == 50 ? "/absent" : "/reverse?n=" + n))))
                    .map(request -> request.POST(HttpRequest.BodyPublishers.ofString("stressed")).build())
                    .map(request -> client.sendAsync(request, HttpResponse.BodyHandlers.ofString()))
                    .toList()
                    .forEach(answer -> System.out.println(answer.join().statusCode() + " " + answer.join().body()));
        }
        tomcat.stop();
        tomcat.destroy();
    }
}
