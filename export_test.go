package stagecut

import "github.com/stagecut/stagecut/engine"

// OpenEngine is Open with the engine's testing options.
func OpenEngine(config engine.Config) (*DB, error) { return open(config, nil) }
