package ui_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/rdd"
	"github.com/stagecut/stagecut/ui"
)

func ExampleHandler() {
	c := rdd.NewContext(rdd.Config{})
	page := ui.Handler(c, ui.Config{})
	go func() { log.Println(http.ListenAndServe("127.0.0.1:4040", page)) }()

	fmt.Println(rdd.Distinct(rdd.Parallelize(c, []int{1, 2, 2, 3}), rdd.Partitions(2)).Count(context.Background()))
}

func TestJobsAreShown(t *testing.T) {
	c := rdd.NewContext(rdd.Config{})
	page := ui.Handler(c, ui.Config{})
	if _, err := rdd.Distinct(rdd.Parallelize(c, []int{1, 2, 2, 3}), rdd.Partitions(2)).Count(t.Context()); err != nil {
		t.Fatal(err)
	}
	for path, texts := range map[string][]string{
		"/":        {"Count at ui_test.go:", "2/2"},
		"/query/1": {"Job 1", `id="stage-1"`, "hash into 2", "Partition 1: "},
	} {
		response := httptest.NewRecorder()
		page.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "http://localhost"+path, nil))
		for _, text := range texts {
			if !strings.Contains(response.Body.String(), text) {
				t.Errorf("%s lacks %q:\n%s", path, text, response.Body)
			}
		}
	}
}
