package redact

import (
	"encoding/base64"
	"html"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// Secrets is what one server's configuration says is secret. Learn every file before
// redacting any. It is safe for concurrent use, and a nil *Secrets knows nothing.
type Secrets struct {
	mu sync.Mutex
	// variables holds every value given to each variable, by variableKey.
	variables map[string][]string
	// found holds the values seen in a secret's place, references included.
	found map[string]bool
	// identities are the users, hosts and names that must stay visible.
	identities map[string]bool
	resolved   atomic.Pointer[knowledge]
}

// knowledge is what follows from everything learnt so far.
type knowledge struct {
	variables map[string]bool
	values    *knownValues
}

// NewSecrets returns a set that knows nothing yet.
func NewSecrets() *Secrets {
	return &Secrets{variables: map[string][]string{}, found: map[string]bool{}, identities: map[string]bool{}}
}

var identityWords = words("user username host hostname name id database schema alias location root")

// Learn reads one configuration file. Name is its path: it decides the syntax, and
// under variables/ it names the variable.
func (s *Secrets) Learn(name, content string) {
	f := finder{text: content, learning: true}
	s.learn(&f, f.settings(name))
}

// LearnVariable adds a variable that comes from elsewhere, such as the environment or the command line.
func (s *Secrets) LearnVariable(name, value string) {
	s.learn(&finder{text: value, learning: true}, []setting{{field{name, span{0, len(value)}}, true}})
}

func (s *Secrets) learn(f *finder, settings []setting) {
	f.scan()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, setting := range settings {
		value := f.text[setting.value.start:setting.value.end]
		if setting.variable {
			if key := variableKey(setting.name); !slices.Contains(s.variables[key], value) {
				s.variables[key] = append(s.variables[key], value)
			}
		}
		if k := classify(setting.name); k.hidesSetting(value) || k != plain && onlyReferences(value) && k != doubtful {
			f.mask(setting.value)
		} else if !setting.variable && identityWords.has(lastWord(setting.name)) || accountWords.has(lastWord(setting.name)) && !hasSuffixFold(setting.name, "login") {
			s.identities[value] = true
		}
	}
	for _, found := range f.spans {
		s.found[f.text[found.start:found.end]] = true
	}
	s.resolved.Store(nil)
}

func lastWord(name string) (last string) {
	for word, rest := nextWord(name); word != ""; word, rest = nextWord(rest) {
		last = word
	}
	return last
}

// hidesSetting is hides for configuration, where "cookie" and "authorization" mostly name options,
// and "null" is a password like any other.
func (k kind) hidesSetting(value string) bool {
	if k == cookies || k == authorization {
		return strings.Contains(value, "=") || looksGenerated(value[strings.LastIndexByte(value, ' ')+1:], 8)
	}
	return k == password || k.hides(value)
}

// variableKey gives one key to all the spellings under which Liberty looks a variable up: a.b, a_b, A_B and env.A_B.
func variableKey(name string) string {
	return strings.Map(func(r rune) rune {
		if r < 0x80 && !isAlnum(byte(r)) {
			return '_'
		}
		return r
	}, strings.ToUpper(strings.TrimPrefix(name, "env.")))
}

// references lists the variables in a value: ${a}, ${list(a)}, ${a:default} and the shell's $A.
func references(value string) (names []string) {
	for _, part := range strings.Split(value, "$")[1:] {
		if braced, ok := strings.CutPrefix(part, "{"); ok {
			braced = strings.TrimPrefix(braced, "list(")
			names = append(names, braced[:skip(braced, 0, func(c byte) bool { return !oneOf(c, "}):") })])
		} else if end := skip(part, 0, func(c byte) bool { return isAlnum(c) || c == '_' }); end > 0 {
			names = append(names, part[:end])
		}
	}
	return names
}

var nothing knowledge

func (s *Secrets) knowledge() *knowledge {
	if s == nil {
		return &nothing
	}
	if known := s.resolved.Load(); known != nil {
		return known
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	known := &knowledge{variables: map[string]bool{}}
	pending := slices.Collect(maps.Keys(s.found))
	var values []string
	for i := 0; i < len(pending); i++ {
		for _, name := range references(pending[i]) {
			if key := variableKey(name); !known.variables[key] && !isDirectoryVariable(key) {
				known.variables[key] = true
				pending = append(pending, s.variables[key]...)
			}
		}
		values = append(values, spellings(pending[i])...)
	}
	known.values = newKnownValues(slices.DeleteFunc(values, func(value string) bool { return !s.distinctive(value) }))
	s.resolved.Store(known)
	return known
}

func isDirectoryVariable(key string) bool { return strings.HasSuffix(key, "_DIR") }

// distinctive reports whether a secret can be masked wherever it appears. One that is
// also a user's name or the word "password" cannot: the masks would give it away.
func (s *Secrets) distinctive(value string) bool {
	if len(value) < shortestBare || onlyReferences(value) || strings.Contains(Mask, value) || s.identities[value] || prose.has(value) || absent.has(value) {
		return false
	}
	return !strings.EqualFold(value, "secret")
}

// spellings returns a value as it is written, and as the server would use and log it.
func spellings(value string) []string {
	value = strings.TrimSpace(value)
	all := []string{value, html.UnescapeString(value), strings.NewReplacer(`\\`, `\`, `\`, "").Replace(value)}
	if decoded, err := url.PathUnescape(value); err == nil {
		all = append(all, decoded)
	}
	if hasPrefixFold(value, "{xor}") {
		if decoded, err := base64.StdEncoding.DecodeString(value[len("{xor}"):]); err == nil {
			for i := range decoded {
				decoded[i] ^= '_'
			}
			all = append(all, string(decoded))
		}
	}
	if strings.Contains(value, "\n") {
		var joined string
		for line := range strings.Lines(value) {
			joined += strings.Trim(line, " \t\r\n\\")
		}
		all = append(all, joined)
	}
	for _, plain := range all {
		all = append(all, url.QueryEscape(plain))
	}
	return all
}

// Text is the package's Text, and also masks the learnt secrets where they appear without a name.
func (s *Secrets) Text(text string) string { return redact(text, s.knowledge().values) }

// File redacts a configuration file. Name is its path, as for Learn.
func (s *Secrets) File(name, content string) string {
	if s == nil {
		s = NewSecrets()
		s.Learn(name, content)
	}
	known := s.knowledge()
	f := finder{text: content}
	for _, setting := range f.settings(name) {
		value := content[setting.value.start:setting.value.end]
		if setting.variable && known.variables[variableKey(setting.name)] || classify(setting.name).hidesSetting(value) {
			f.mask(setting.value)
		}
	}
	f.scan()
	f.maskKnown(known.values)
	return f.apply()
}

// Value redacts one setting, given by the name of its attribute or variable.
func (s *Secrets) Value(name, value string) string {
	if !s.knowledge().variables[variableKey(name)] && !classify(name).hidesSetting(value) {
		return s.Text(value)
	}
	if trimmed := strings.TrimSpace(value); trimmed == "" || onlyReferences(trimmed) {
		return value
	}
	return Mask
}
