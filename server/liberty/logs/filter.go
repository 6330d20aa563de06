package logs

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/triage-mcp/triage-mcp/server/liberty/msgid"
	"github.com/triage-mcp/triage-mcp/server/match"
)

// filter is the grep that picks out, on the host, the lines that may matter.
type filter struct {
	flags, pattern string
	// context is how many lines come with each, or everyLine.
	context int
}

// notableFilter passes every line on which an entry's IDs, level or root exception can depend.
// Each branch starts with a capital, since grep is fastest over text that starts no match.
var notableFilter = filter{flags: "-E", context: leanContext, pattern: strings.Join(append([]string{
	`E(xception|rror)([^A-Za-z]|$)`, `[EWF]([^A-Za-z0-9]|$)`, `ERROR`, `FATAL`, causedBy, `Stack Dump = `, `Start of DE`, `Dump of callerThis`, `JMS[A-Z]*[0-9]`, `MQJ`,
}, msgid.Events()...), "|")}

var jsonEscapes = strings.NewReplacer(`/`, `\/`, `"`, `\"`, `\`, `\\`, "\t", `\t`)

// filterFor returns a filter that passes every line that can match one of the patterns.
func filterFor(patterns []*match.Pattern) filter {
	var literals []string
	for _, pattern := range patterns {
		required := pattern.Literals()
		if required == nil || slices.ContainsFunc(required, func(literal string) bool { return strings.ContainsAny(literal, "\n\r\x00") }) {
			return filter{context: everyLine}
		}
		for _, literal := range required {
			literals = append(literals, literal, jsonEscapes.Replace(literal))
		}
	}
	if literals == nil {
		return filter{context: everyLine}
	}
	slices.Sort(literals)
	literals = slices.Compact(literals)
	if text := strings.Join(literals, "\n"); !strings.ContainsFunc(text, hasForeignCase) {
		return filter{flags: "-F -i", pattern: text, context: wideContext}
	}
	// In the C locale, grep -i folds only ASCII.
	for i, literal := range literals {
		var spelt strings.Builder
		for _, char := range literal {
			cases := regexp.QuoteMeta(string(char))
			for other := unicode.SimpleFold(char); hasForeignCase(char) && other != char; other = unicode.SimpleFold(other) {
				cases += "|" + string(other)
			}
			spelt.WriteString("(" + cases + ")")
		}
		literals[i] = spelt.String()
	}
	return filter{flags: "-E -i", pattern: strings.Join(literals, "|"), context: wideContext}
}

func hasForeignCase(char rune) bool {
	return char > unicode.MaxASCII && unicode.SimpleFold(char) != char
}
