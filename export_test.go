package stagecut

// OpenEngine is Open with the engine's testing options.
var OpenEngine = open
