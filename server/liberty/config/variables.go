package config

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// layer is a source of variables. A later one wins.
type layer int

const (
	defaultValues layer = iota
	environment
	bootstrap
	systemProperties
	variableFiles
	xmlValues
	commandLine
	builtIn
	layerCount
)

// Bounds on variables that refer to each other.
const (
	maxValue         = 64 << 10
	maxSubstitutions = 500
	maxVariableDepth = 4
)

// Env returns an environment variable, from server.env or the process.
func (c *Config) Env(name string) string { return c.layers[environment][name].Value }

// Lookup finds the definition of a variable that is in effect.
func (c *Config) Lookup(name string) (Setting, bool) {
	for in := layerCount - 1; in >= 0; in-- {
		names := []string{name}
		if in == environment {
			plain := strings.Map(func(r rune) rune {
				if unicode.IsLetter(r) || unicode.IsDigit(r) {
					return r
				}
				return '_'
			}, name)
			names = append(names, plain, strings.ToUpper(plain), strings.TrimPrefix(name, "env."))
		}
		for _, candidate := range names {
			if setting, ok := c.layers[in][candidate]; ok {
				return setting, true
			}
		}
	}
	return Setting{}, false
}

// Variables returns, by name, those that the files or the command line define, each
// with the value in effect. The rest of the process's environment is left out.
func (c *Config) Variables() (variables []Setting) {
	names := map[string]bool{}
	for _, defined := range c.layers[:builtIn] {
		for name, setting := range defined {
			if setting.Origin != FromEnvironment {
				names[name] = true
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		setting, _ := c.Lookup(name)
		setting.Name = name
		variables = append(variables, setting)
	}
	return variables
}

// Resolve replaces the ${references} in text. One that is not defined stays.
func (c *Config) Resolve(text string) string { return c.ResolveWith(text, nil) }

// ResolveWith is Resolve, but each variable's resolved value passes through filter.
func (c *Config) ResolveWith(text string, filter func(variable Setting) string) string {
	r := resolver{config: c, filter: filter, budget: maxSubstitutions}
	return r.text(text)
}

type resolver struct {
	config    *Config
	filter    func(Setting) string
	resolving []string
	budget    int
}

var (
	reference  = regexp.MustCompile(`\$\{[^${}]+\}/?`)
	arithmetic = regexp.MustCompile(`^(.+?)([-+*/])(.+)$`)
)

func (r *resolver) text(text string) string {
	if !strings.Contains(text, "${") {
		return text
	}
	size := len(text)
	return reference.ReplaceAllStringFunc(text, func(written string) string {
		expression, slash, _ := strings.Cut(written[2:], "}")
		value, ok := r.expression(expression)
		if !strings.HasSuffix(expression, ".dir") || !strings.HasSuffix(value, "/") {
			value += slash
		}
		if size += len(value); !ok || size > maxValue {
			return written
		}
		return value
	})
}

func (r *resolver) expression(expression string) (string, bool) {
	if name, ok := strings.CutPrefix(expression, "list("); ok {
		return r.variable(strings.TrimSuffix(name, ")"))
	}
	if value, ok := r.variable(expression); ok {
		return value, true
	}
	match := arithmetic.FindStringSubmatch(expression)
	if match == nil {
		return "", false
	}
	a, knownA := r.number(match[1])
	b, knownB := r.number(match[3])
	switch {
	case !knownA || !knownB || match[2] == "/" && b == 0:
		return "", false
	case match[2] == "+":
		return strconv.Itoa(a + b), true
	case match[2] == "-":
		return strconv.Itoa(a - b), true
	case match[2] == "*":
		return strconv.Itoa(a * b), true
	}
	return strconv.Itoa(a / b), true
}

func (r *resolver) number(operand string) (int, bool) {
	operand = strings.TrimSpace(operand)
	value, _ := r.variable(operand)
	n, err := strconv.Atoi(cmp.Or(value, operand))
	return n, err == nil
}

func (r *resolver) variable(name string) (string, bool) {
	setting, ok := r.config.Lookup(name)
	if r.budget--; !ok || r.budget < 0 || slices.Contains(r.resolving, name) {
		return "", false
	}
	r.resolving = append(r.resolving, name)
	setting.Value = r.text(setting.Value)
	r.resolving = r.resolving[:len(r.resolving)-1]
	if r.filter != nil {
		return r.filter(setting), true
	}
	return setting.Value, true
}

func (l *loader) loadVariableFiles() {
	directories := strings.Split(cmp.Or(l.Env("VARIABLE_SOURCE_DIRS"), "variables"), ":")
	for _, directory := range directories {
		if directory != "" {
			l.loadVariableDirectory(l.inConfig(directory), "", 0)
		}
	}
}

func (l *loader) loadVariableDirectory(directory, prefix string, depth int) {
	for _, name := range l.list(File{Path: directory, Role: Variable}) {
		if l.Read(name).Kind == Directory {
			if depth < maxVariableDepth {
				l.loadVariableDirectory(name, prefix+path.Base(name)+"/", depth+1)
			} else {
				l.open(File{Path: name, Role: Variable, Fault: "a directory of variables that is nested too deeply to follow"})
			}
			continue
		}
		file := l.open(File{Path: name, Role: Variable, Variable: prefix + path.Base(name)})
		settings := []Setting{{file.Variable, strings.TrimSpace(file.Content), name}}
		if file.Kind != Regular || strings.HasSuffix(name, ".properties") {
			settings = parseProperties(file)
		}
		for _, setting := range settings {
			l.layers[variableFiles][setting.Name] = setting
		}
	}
}
