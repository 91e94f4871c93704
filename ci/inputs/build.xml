<project default="run">
  <target name="run">
    <mkdir dir="classes"/>
    <javac srcdir="src" destdir="classes" includeantruntime="false"/>
    <jar destfile="shop.jar" basedir="classes"/>
    <java classname="shop.Ledger" classpath="shop.jar"/>
    <checksum file="classes/shop/Ledger.class" algorithm="SHA-256" property="sum"/>
    <exec executable="echo"><arg value="${sum}"/></exec>
  </target>
</project>
