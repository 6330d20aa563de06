// Package redact removes secrets from configuration, logs and command lines.
package redact

import "regexp"

// Mask stands where a secret was.
const Mask = "***REDACTED***"

var assignment = regexp.MustCompile(`(?i)((?:password|secret)=)[^\s;&]+`)

// Text redacts a log entry, a command line or an error. Text without a secret is returned as it is.
func Text(text string) string {
	return assignment.ReplaceAllString(text, "${1}"+Mask)
}
