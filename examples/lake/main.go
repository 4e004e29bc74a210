// Lake starts an S3 server on loopback, lands JSON in it, and has psql merge that into a Delta table and query it.
// Run it by `make demo-lake`.
package main

import (
	"bufio"
	"context"
	"embed"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"

	"github.com/stagecut/stagecut/test/s3test"
)

//go:embed *.json job.sql
var files embed.FS

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	s3 := s3test.New()
	defer s3.Close()
	for _, name := range []string{"monday.json", "tuesday.json"} {
		data, err := files.ReadFile(name)
		if err := errors.Join(err, s3.Put("shop/landing/"+name, data)); err != nil {
			return err
		}
	}

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	server := exec.CommandContext(ctx, "bin/stagecut", "serve", "--listen", "127.0.0.1:0", "--ui", "off",
		"--files", "s3://shop/lake", "--allow", "s3://shop/landing")
	server.Env, server.Stderr = s3test.Environment(s3.URL), os.Stderr
	output, err := server.StdoutPipe()
	if err := errors.Join(err, server.Start()); err != nil {
		return err
	}
	defer func() {
		stop()
		_ = server.Wait() // It is killed.
	}()
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if port, found := strings.CutPrefix(lines.Text(), "Stagecut is listening on 127.0.0.1:"); found {
			if err := psql(port); err != nil {
				return err
			}
			fmt.Println("The bucket now has:\n  " + strings.Join(s3.Keys("shop"), "\n  "))
			return nil
		}
	}
	return errors.New("the server did not start")
}

func psql(port string) error {
	job, err := files.Open("job.sql")
	if err != nil {
		return err
	}
	client := exec.Command("psql", "-X", "--echo-queries", "-v", "ON_ERROR_STOP=1", "-h", "127.0.0.1", "-p", port)
	client.Stdin, client.Stdout, client.Stderr = job, os.Stdout, os.Stderr
	return client.Run()
}
