package redact

import "strings"

// queryCredentials are secret only as parameters of a URL or a form.
var queryCredentials = words("key sig signature x-amz-signature x-goog-signature code auth client_assertion assertion samlresponse")

// named handles a trigger inside a name: it finds the value that the name introduces, if any.
func (f *finder) named(at int) {
	if at < f.namedTo {
		return
	}
	text := f.text
	name := span{skipBack(text, at, isName), skip(text, at, isName)}
	f.namedTo = name.end
	if strings.HasSuffix(text[:name.start], "#") && strings.HasPrefix(text[name.start:], "01") {
		name.start = min(name.start+3, at) // The digits of #012.
	} else if byteAt(text, name.start-1) == '\\' && oneOf(text[name.start], "nt") && name.start < at {
		name.start++
	}
	if !oneOf(byteAt(text, name.end), "=: \t\"'\\>]<(&%[,\r\n") {
		return
	}
	k := f.kindAt(name)
	if k == plain {
		return
	}
	if opensElement(text, name.start) {
		f.element(name, k)
	} else if value, separator := f.separator(name.end); separator != 0 {
		f.assigned(name, k, separator, value)
	} else if !f.pair(name, k) {
		f.spaced(name, k)
	}
}

func (f *finder) kindAt(name span) kind {
	word, before := f.text[name.start:name.end], f.text[:name.start]
	inQuery := oneOf(byteAt(f.text, name.start-1), "?&") || strings.HasSuffix(before, "&amp;")
	switch {
	case inQuery && queryCredentials.has(word):
		return credential
	case hasSuffixFold(word, "auth"):
		return doubtful
	case word == "PWD" && strings.HasPrefix(f.text[name.end:], "=/") && !strings.HasSuffix(before, ";"):
		return plain // The working directory, as sudo logs it.
	}
	return classify(word)
}

// separator reads past the end of a name to its value. It returns '=', ':' or, without a value, 0.
func (f *finder) separator(at int) (value int, separator byte) {
	text := f.text
	if byteAt(text, at) == '[' { // An index, as in password[0]=.
		if end := skip(text, at+1, isDigit); byteAt(text, end) == ']' && byteAt(text, end+1) == '=' {
			at = end + 1
		}
	}
	closed := at + len(quoteAt(text, at))
	if byteAt(text, closed) == ']' && !strings.HasPrefix(text[closed:], "]:") {
		closed++
	}
	if hasPrefixFold(text[closed:], " with value ") { // Liberty's trace of HTTP headers.
		return closed + len(" with value "), '='
	}
	next := skip(text, closed, isSpace)
	if strings.HasPrefix(text[next:], `\=`) {
		next++
	}
	switch rest := text[next:]; {
	case strings.HasPrefix(rest, "=>"), strings.HasPrefix(rest, ":="), strings.HasPrefix(rest, "->"), strings.HasPrefix(rest, "== "):
		value, separator = next+2, '='
	case hasPrefixFold(rest, "%3d"):
		value, separator = next+3, '='
	case strings.HasPrefix(rest, "="):
		value, separator = next+1, '='
	case strings.HasPrefix(rest, ":") && closed > at:
		value, separator = next+1, '=' // A quoted name is never prose.
	case strings.HasPrefix(rest, ":"):
		value, separator = next+1, ':'
	default:
		return 0, 0
	}
	if quoted := skip(text, value, isSpace); quoteAt(text, quoted) != "" && (f.xml || quoted == skip(text, value, isBlank) || next > closed || closed > at) {
		return quoted, separator
	}
	// In "password= user=x" the password is empty.
	spaced := skip(text, value, isBlank)
	if separator == '=' && next == closed && spaced > value && (startsAssignment(text[spaced:]) || byteAt(text, spaced) == '-') {
		return value, separator
	}
	return spaced, separator
}

func (f *finder) assigned(name span, k kind, separator byte, at int) {
	text := f.text
	switch k {
	case authorization:
		f.authorization(at)
		return
	case cookies:
		f.cookies(at)
		return
	}
	if f.closesOuterQuote(name, at) {
		return
	}
	value, quoted := f.quoted(at)
	if !quoted {
		// After a colon, a path or a longer name starts a sentence: "/etc/passwd: no such file".
		if separator == ':' && (byteAt(text, name.start-1) == '/' || k == qualified || strings.HasPrefix(text[at:], "//")) {
			return
		}
		value = f.listed(at, separatorsAfter(text[:name.start]))
		if strings.HasSuffix(text[:name.start], "${") { // A default, as in ${db.password:x}.
			value.end = at + strings.IndexByte(text[at:value.end]+"}", '}')
		}
		word := text[value.start:value.end]
		if separator == ':' && (prose.has(strings.TrimRight(word, ".:!)")) || isDiagnosis(word)) || strings.EqualFold(text[name.start:name.end], "pass") && len(word) < 3 {
			return
		}
		if k.hides(word) && k != doubtful && word != "" && !onlyReferences(word) {
			value.end = f.dumpedFields(name, f.withBlanks(name, value))
		}
	}
	if k.hides(text[value.start:value.end]) {
		f.take(value)
	}
}

// separatorsAfter returns what can end a setting, going by what ended the one before.
func separatorsAfter(before string) string {
	switch {
	case strings.HasSuffix(before, "&amp;"), strings.HasSuffix(before, "&"), strings.HasSuffix(before, "?"):
		return "&"
	case strings.HasSuffix(before, ";"):
		return ";"
	}
	return ";,&"
}

// closesOuterQuote recognises an empty value at the end of a quoted list, as in url="...;password=" user="x".
func (f *finder) closesOuterQuote(name span, at int) bool {
	return isQuote(byteAt(f.text, at)) && oneOf(byteAt(f.text, name.start-1), ";&?") &&
		(isSpace(byteAt(f.text, at+1)) || strings.HasPrefix(f.text[at+1:], "/>"))
}

// spaced handles a name with no separator: a flag, a CL parameter, SQL or a sentence.
func (f *finder) spaced(name span, k kind) {
	text := f.text
	word := text[name.start:name.end]
	if byteAt(text, name.end) == '(' {
		if end := strings.IndexByte(ahead(text, name.end), ')'); end > 0 && k == password && word == strings.ToUpper(word) && byteAt(text, name.end+1) != '*' {
			f.take(span{name.end + 1, name.end + end})
		}
		return
	}
	at := skip(text, name.end, isBlank)
	if word[0] == '-' && strings.HasPrefix(text[name.end:], `",`) { // Arguments as a JSON list.
		at = skip(text, name.end+2, isBlank)
	}
	if at == name.end || k == authorization || k == cookies {
		return
	}
	if word[0] == '-' {
		if byteAt(text, at) != '-' && !strings.Contains(word, "-no-") && !strings.Contains(word, "-ask-") {
			if value := f.argument(at); k.hides(text[value.start:value.end]) {
				f.take(value)
			}
		}
		return
	}
	if k != password || byteAt(text, name.start-1) == '/' || !hasSuffixFold(word, "password") && !hasSuffixFold(word, "passphrase") && word != "requirepass" {
		return
	}
	for _, verb := range [...]string{"is ", "was ", "to ", "is: "} {
		if hasPrefixFold(text[at:], verb) {
			at += len(verb)
		}
	}
	if value, quoted := f.quoted(at); quoted && !isSpace(byteAt(text, value.start)) {
		f.take(value)
	} else if value = f.bare(at); looksGenerated(text[value.start:value.end], 6) && !isLocation(text[value.start:value.end]) && !startsAssignment(text[at:]) && byteAt(text, at) != '(' {
		f.take(value)
	}
}

var (
	authSchemes = words("basic bearer negotiate ntlm token apikey ssws")
	// These schemes carry a list of parameters.
	listSchemes      = words("digest oauth aws4-hmac-sha256 signature hawk")
	cookieAttributes = words("path domain expires max-age samesite version comment")
)

// headerValue returns a header's value: what is in quotes or brackets, or else the rest of the line.
func (f *finder) headerValue(at int) span {
	if byteAt(f.text, at) == '[' {
		at++
	}
	if value, ok := f.quoted(at); ok {
		return value
	}
	end := at
	for end < len(f.text) && !oneOf(f.text[end], "\r\n]") && !startsLineBreak(f.text[end:]) {
		end++
	}
	f.read += end - at
	return span{at, end}
}

func (f *finder) authorization(at int) {
	value := f.headerValue(at)
	schemeEnd := skip(f.text[:value.end], value.start, isName)
	scheme, rest := f.text[value.start:schemeEnd], skip(f.text[:value.end], schemeEnd, isBlank)
	switch {
	case listSchemes.has(scheme):
		f.take(span{rest, value.end})
	case authSchemes.has(scheme):
		f.take(f.argument(rest))
	default:
		first := f.bare(value.start)
		second := f.bare(skip(f.text, first.end, isBlank))
		for _, s := range [...]span{first, second} {
			if word := f.text[s.start:s.end]; s.end <= value.end && (looksGenerated(word, 8) || s == first && s.end == value.end && credential.hides(word) && !prose.has(word)) {
				f.take(s)
			}
		}
	}
}

// cookies masks each cookie's value and keeps its name.
func (f *finder) cookies(at int) {
	header := f.headerValue(at)
	text := f.text[:header.end]
	for at = header.start; at < header.end; {
		nameEnd := skip(text, at, func(c byte) bool { return isName(c) || c == '$' })
		end := skip(text, nameEnd, func(c byte) bool { return c != ';' })
		if byteAt(text, nameEnd) == '=' && !cookieAttributes.has(text[at:nameEnd]) {
			f.mask(f.argument(nameEnd + 1).within(end))
		} else if at == header.start && looksGenerated(text[at:nameEnd], 10) {
			f.mask(span{at, nameEnd})
		}
		at = skip(text, end+1, isBlank)
	}
}

func (s span) within(end int) span { return span{s.start, min(s.end, end)} }
