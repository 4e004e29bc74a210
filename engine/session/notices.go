package session

import "github.com/stagecut/stagecut/internal/sqlerr"

// Severity is how much a notice matters, as the wire spells it.
type Severity string

// The severities of notices.
const (
	Warning Severity = "WARNING"
	Note    Severity = "NOTICE"
)

// Notice is a message from a statement that succeeded.
type Notice struct {
	Severity Severity
	*sqlerr.Error
}

// Notices gathers one statement's notices, as far as the client wants them.
type Notices struct {
	Session *State
	List    []Notice
}

// Add adds a notice.
func (n *Notices) Add(severity Severity, message *sqlerr.Error) {
	if n.Session.Settings().Wants(string(severity)) {
		n.List = append(n.List, Notice{severity, message})
	}
}

// Warn adds a warning.
func (n *Notices) Warn(code sqlerr.Code, format string, args ...any) {
	n.Add(Warning, sqlerr.New(code, format, args...))
}
