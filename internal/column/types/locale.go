package types

import "time"

// Locale is the settings on which the meaning of text depends. The zero value is UTC, with the month first.
type Locale struct {
	// Zone is the TimeZone setting.
	Zone      *time.Location
	DateOrder DateOrder
}

// DateOrder says how a date such as 01/02/03 is read.
type DateOrder uint8

// The orders of the DateStyle setting.
const (
	MDY DateOrder = iota
	DMY
	YMD
)

func (o DateOrder) String() string { return [...]string{"MDY", "DMY", "YMD"}[o] }
