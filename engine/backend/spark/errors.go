package spark

import (
	"errors"
	"regexp"
	"strings"

	"github.com/stagecut/stagecut/engine/backend/spark/connect"
	"github.com/stagecut/stagecut/engine/backend/spark/scalar"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// raised is the message of a [scalar.Fail].
var raised = regexp.MustCompile(`^(\w{5}) (.*)`)

// knownFailures are by Spark's class of error. Its own messages speak of its settings and types.
var knownFailures = map[string]*sqlerr.Error{
	"DIVIDE_BY_ZERO":               sqlerr.New(sqlerr.DivisionByZero, "division by zero"),
	"REMAINDER_BY_ZERO":            sqlerr.New(sqlerr.DivisionByZero, "division by zero"),
	"ARITHMETIC_OVERFLOW":          sqlerr.New(sqlerr.NumericValueOutOfRange, "value out of range"),
	"BINARY_ARITHMETIC_OVERFLOW":   sqlerr.New(sqlerr.NumericValueOutOfRange, "value out of range"),
	"CAST_OVERFLOW":                sqlerr.New(sqlerr.NumericValueOutOfRange, "value out of range"),
	"NUMERIC_VALUE_OUT_OF_RANGE":   sqlerr.New(sqlerr.NumericValueOutOfRange, "numeric field overflow"),
	"DATETIME_FIELD_OUT_OF_BOUNDS": sqlerr.New(sqlerr.DatetimeFieldOverflow, "date field value out of range"),
	"SCALAR_SUBQUERY_TOO_MANY_ROWS": sqlerr.New(sqlerr.CardinalityViolation,
		"more than one row returned by a subquery used as an expression"),
	"INVALID_FORMAT": sqlerr.New(sqlerr.InvalidEscapeSequence,
		"LIKE pattern must not end with escape character"),
}

// fileFailures keep Spark's message, which has the path as the cluster sees it.
var fileFailures = map[string]sqlerr.Code{
	"PATH_NOT_FOUND": sqlerr.UndefinedFile, "UNABLE_TO_INFER_SCHEMA": sqlerr.UndefinedFile,
	"PATH_ALREADY_EXISTS": sqlerr.DuplicateFile, "FAILED_READ_FILE": sqlerr.IOError,
}

// inOurTerms gives a query's failure the SQLSTATE that it would have had here.
func inOurTerms(err error) error {
	failure, ok := errors.AsType[*connect.Failure](err)
	if !ok {
		return err
	}
	class, _, _ := strings.Cut(failure.Class, ".")
	switch parts := raised.FindStringSubmatch(failure.Message); {
	case class == "USER_RAISED_EXCEPTION" && parts != nil:
		return sqlerr.New(sqlerr.Code(parts[1]), "%s", parts[2])
	case failure.Class == "DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_WRONG_COMPARISON":
		return scalar.Unsupported("a window frame that ends before it starts")
	case knownFailures[class] != nil:
		return knownFailures[class]
	case class == "PATH_NOT_FOUND":
		return sqlerr.New(fileFailures[class], "Spark: %s", failure.Message).
			WithHint("--spark-folder says where the cluster finds a folder.")
	case fileFailures[class] != "":
		return sqlerr.New(fileFailures[class], "Spark: %s", failure.Message)
	case strings.HasPrefix(failure.State, "42"), strings.HasPrefix(failure.State, "0A"):
		// The query has passed our binder, so this is one that Spark cannot plan.
		return scalar.Unsupported("this form of query (%s)", failure.Class).WithDetail("%s", failure.Message)
	case strings.HasPrefix(failure.State, "22"):
		return sqlerr.New(sqlerr.Code(failure.State), "Spark: %s", failure.Message)
	}
	return sqlerr.New(sqlerr.SystemError, "the Spark job failed: %s", failure.Message)
}
