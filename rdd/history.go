package rdd

import (
	"fmt"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"

	"github.com/stagecut/stagecut/fragment"
	"github.com/stagecut/stagecut/fragment/history"
)

// record shows a job on the web page, if one is served. The caller ends the record.
func (c *Context) record(action string, job *fragment.Job) *history.Record {
	if !c.history.Enabled() {
		return nil
	}
	record := c.history.Begin(history.Origin{Text: action + callSite(), RDD: true})
	record.Watch(func() []history.Stage { return history.LineageStages(job) })
	return record
}

// callSite says where the program called into this package.
func callSite() string {
	var callers [16]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(1, callers[:])])
	for more := true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); !strings.HasPrefix(frame.Function, reflect.TypeFor[Context]().PkgPath()+".") {
			return fmt.Sprintf(" at %s:%d", filepath.Base(frame.File), frame.Line)
		}
	}
	return ""
}
