// Package hook holds the functions by which package rdd lets package rddbridge
// reach its unexported parts. They take any because a variable cannot be
// generic; rddbridge gives them their types back.
package hook

import "github.com/stagecut/stagecut/fragment/history"

// Package rdd sets these when it is initialized.
var (
	// NewContext returns an *rdd.Context.
	NewContext func(*history.History) any
	// History returns that of an *rdd.Context.
	History func(context any) *history.History
	// Bind makes an empty *rdd.RDD[T] of an *rdd.Context stand for a *lineage.RDD[T].
	Bind func(empty, context, source any)
)
