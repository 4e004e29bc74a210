package main

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

//go:embed Jobs.scala
var sparkJobs []byte

// sparkCommand installs Spark and Java under data if they are not there, compiles
// Jobs.scala in scratch, and returns the command that runs it.
func sparkCommand(ctx context.Context, data, scratch, input string, threads int) (*exec.Cmd, error) {
	prefix := filepath.Join(data, "spark")
	home, err := installSpark(ctx, prefix)
	if err != nil {
		return nil, err
	}
	java, source, jar := filepath.Join(prefix, "lib", "jvm"), filepath.Join(scratch, "Jobs.scala"),
		filepath.Join(scratch, "jobs.jar")
	if err := os.WriteFile(source, sparkJobs, 0o666); err != nil {
		return nil, err
	}
	err = execute(ctx, filepath.Join(java, "bin", "java"), "-cp", filepath.Join(home, "jars", "*"),
		"scala.tools.nsc.Main", "-usejavacp", "-d", jar, source)
	if err != nil {
		return nil, err
	}
	// With this heap nothing spills, and the parallel collector is the one for throughput.
	cmd := exec.CommandContext(ctx, filepath.Join(home, "bin", "spark-submit"), "--class", "Jobs",
		"--driver-memory", "6g", "--driver-java-options", "-Xms6g -XX:+UseParallelGC",
		"--conf", "spark.local.dir="+scratch, jar, input, strconv.Itoa(threads))
	cmd.Env = append(os.Environ(), "JAVA_HOME="+java, "SPARK_HOME="+home, "SPARK_SCALA_VERSION=2.13",
		"SPARK_LOCAL_IP=127.0.0.1", "SPARK_LOCAL_HOSTNAME=127.0.0.1")
	return cmd, nil
}

// installSpark returns Spark's home, which lies within a Python package.
func installSpark(ctx context.Context, prefix string) (string, error) {
	pattern := filepath.Join(prefix, "lib", "python*", "site-packages", "pyspark")
	if homes, _ := filepath.Glob(pattern); homes != nil {
		return homes[0], nil
	}
	fmt.Fprintln(os.Stderr, "installing Spark in", prefix)
	if err := execute(ctx, "micromamba", "create", "-y", "-q", "-p", prefix, "-c", "conda-forge", "pyspark=4.1",
		"openjdk=17"); err != nil {
		return "", err
	}
	homes, _ := filepath.Glob(pattern)
	if homes == nil {
		return "", fmt.Errorf("nothing was installed at %s", pattern)
	}
	return homes[0], nil
}

func execute(ctx context.Context, program string, args ...string) error {
	if output, err := exec.CommandContext(ctx, program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, output)
	}
	return nil
}
