package redact

import "strings"

// queryCredentials are secret only as parameters of a URL or a form.
var queryCredentials = words("key sig signature x-amz-signature x-goog-signature auth assertion")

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
	// Reading the name costs more than looking for a value, so that comes first.
	value, separator := f.separator(name.end)
	isElement := opensElement(text, name.start)
	if separator == 0 && !isElement && f.isWordOfSentence(name) {
		return
	}
	switch k := f.kindAt(name); {
	case k == plain:
	case isElement:
		f.element(name, k)
	case separator != 0:
		f.assigned(name, k, separator, value)
	case !f.pair(name, k):
		f.spaced(name, k)
	}
}

// isWordOfSentence reports whether a name stands between words, and is neither a flag nor one that a value follows in a sentence.
func (f *finder) isWordOfSentence(name span) bool {
	word := f.text[name.start:name.end]
	return byteAt(f.text, name.start-1) == ' ' && isAlnum(byteAt(f.text, name.start-2)) && byteAt(f.text, name.end) == ' ' && word[0] != '-' && !introducesValue(word)
}

func introducesValue(word string) bool {
	return hasSuffixFold(word, "password") || hasSuffixFold(word, "passphrase") || word == "requirepass"
}

func (f *finder) kindAt(name span) kind {
	word, before := f.text[name.start:name.end], f.text[:name.start]
	inQuery := oneOf(byteAt(f.text, name.start-1), "?&") || strings.HasSuffix(before, "&amp;")
	switch {
	case inQuery && queryCredentials.has(word), strings.EqualFold(word, "client_assertion"), strings.EqualFold(word, "samlresponse"):
		return credential
	case inQuery && strings.EqualFold(word, "code"): // OAuth's, unless it is a status.
		return qualified
	case word == "password" && strings.HasSuffix(before, "using ") && (strings.HasPrefix(f.text[name.end:], ": YES") || strings.HasPrefix(f.text[name.end:], ": NO")):
		return passwordSwitch // MySQL's way to say whether there was one.
	case hasSuffixFold(before, "unexpected ") && word == "token": // A parser's.
		return doubtful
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

// spaced handles a name with no separator.
func (f *finder) spaced(name span, k kind) {
	word, isPassword := f.text[name.start:name.end], k == password || k == passwordSwitch
	switch next := byteAt(f.text, name.end); {
	case k == authorization || k == cookies:
	case next == '(':
		if isPassword && word == strings.ToUpper(word) {
			f.clParameter(name.end + 1)
		}
	case word[0] == '-':
		f.flag(name, k)
	case !isBlank(next):
		f.secondArgument(name, k)
	case isPassword && introducesValue(word) && byteAt(f.text, name.start-1) != '/':
		f.sentence(skip(f.text, name.end, isBlank))
	}
}

// clParameter masks the value in PASSWORD(x). One that starts with an asterisk is a keyword.
func (f *finder) clParameter(at int) {
	if end := strings.IndexByte(ahead(f.text, at), ')'); end > 0 && f.text[at] != '*' {
		f.take(span{at, at + end})
	}
}

// flag masks the argument after a flag such as --password.
func (f *finder) flag(name span, k kind) {
	word, at := f.text[name.start:name.end], nextArgument(f.text, name.end)
	if at == name.end || byteAt(f.text, at) == '-' || strings.Contains(word, "-no-") || strings.Contains(word, "-ask-") {
		return
	}
	if value := f.argument(at); k.hides(f.text[value.start:value.end]) {
		f.take(value)
	}
}

// secondArgument masks the value in a traced call such as setProperty("password", "x").
func (f *finder) secondArgument(name span, k kind) {
	text, quote := f.text, quoteAt(f.text, name.end)
	open, comma := name.start-len(quote)-1, name.end+len(quote)
	if byteAt(text, open) != '(' || byteAt(text, comma) != ',' {
		return
	}
	value := f.argument(skip(text, comma+1, isBlank))
	word, closer := text[value.start:value.end], quoteAt(text, value.end)
	if byteAt(text, value.end+len(closer)) == ')' && k.hides(word) && (closer != "" || looksGenerated(word, 6)) {
		f.take(value)
	}
}

// sentence masks what follows "password" in SQL or prose, if it is in quotes or is no ordinary word.
func (f *finder) sentence(at int) {
	text := f.text
	for _, filler := range [...]string{"is ", "was ", "to ", "is: ", "0 ", "7 "} { // The digits are Cisco's encodings.
		if hasPrefixFold(text[at:], filler) {
			at += len(filler)
		}
	}
	if value, quoted := f.quoted(at); quoted && !isSpace(byteAt(text, value.start)) {
		f.take(value)
	} else if value = f.bare(at); looksGenerated(text[value.start:value.end], 6) && !isLocation(text[value.start:value.end]) && !startsAssignment(text[at:]) && byteAt(text, at) != '(' {
		f.take(value)
	}
}
