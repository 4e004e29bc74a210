// Package sparkpb has the messages of Spark Connect, generated from stagecut_spark.proto. It is an engine part, not
// supported API.
package sparkpb

//go:generate protoc --go_out=. --go_opt=paths=source_relative stagecut_spark.proto
