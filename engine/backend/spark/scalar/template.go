package scalar

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// maxRepeatedBytes is the longest text that is written twice.
const maxRepeatedBytes = 200

// Fill puts arguments in the places $1 to $9 of a template.
func Fill(template string, args ...string) string {
	if len(args) == 0 {
		return template
	}
	place, last := "$"+strconv.Itoa(len(args)), args[len(args)-1]
	body := func(value string) string {
		return Fill(strings.ReplaceAll(template, place, value), args[:len(args)-1]...)
	}
	if strings.Count(template, place) < 2 {
		return body(last)
	}
	return Let(last, body)
}

// Let lets body use a value many times. A long one is bound to a variable, or else nested calls would
// grow exponentially; and so is a random one, which must be drawn once.
func Let(value string, body func(string) string) string {
	if len(value) <= maxRepeatedBytes && !strings.Contains(value, "rand()") {
		return body(value)
	}
	return Bind(value, body)
}

// Bind computes a value once, and gives body a variable that holds it.
func Bind(value string, body func(string) string) string {
	variable := fmt.Sprintf("v%x", xxh3.HashString(value))
	return "transform(array(" + value + "), " + variable + " -> " + body(variable) + ")[0]"
}

func apply(function string, args ...string) string {
	return function + "(" + strings.Join(args, ", ") + ")"
}

// Fail raises an error on the cluster. Its message begins with the SQLSTATE.
func Fail(code sqlerr.Code, message string) string {
	return apply("raise_error", Text(string(code)+" "+message))
}

// refuseRow is for a value on which Spark would give another answer.
func refuseRow(construct string) string {
	return Fail(sqlerr.FeatureNotSupported, Unsupported("%s", construct).Message)
}
