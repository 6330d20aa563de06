package pack

import (
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/triage-mcp/triage-mcp/api/v1alpha1"
)

// Environment looks a variable up, as os.LookupEnv does.
type Environment func(name string) (string, bool)

func (e Environment) get(name string) string {
	value, _ := e(name)
	return strings.TrimSpace(value)
}

// Flag reads a switch from a variable. For a typo it returns the fallback and an error.
func (e Environment) Flag(name string, fallback bool) (bool, error) {
	if e.get(name) == "" {
		return fallback, nil
	}
	value, err := parseBool(e.get(name))
	if err != nil {
		return fallback, errors.New(name + ": " + err.Error())
	}
	return value, nil
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, errors.New("it must be true or false")
}

// expand substitutes variables. One that is not set stays as it was written.
func (e Environment) expand(text string) string {
	return marker.ReplaceAllStringFunc(text, func(found string) string {
		name := marker.FindStringSubmatch(found)[1]
		if value, set := e(name); set {
			return value
		}
		return "${" + name + "}"
	})
}

// unset names the variables that a value uses and that are empty or not set.
func (e Environment) unset(n node) []string {
	return slices.DeleteFunc(n.variables(), func(name string) bool { return e.get(name) != "" })
}

// decode fills a struct by its JSON tags, so that packs and ToolSets share one set of types. A scalar takes
// the type of its field however it is quoted, and unknown keys are ignored, as IBM's servers do.
// Errors quote no value, since it may be a password.
func (e Environment) decode(n node, into any) error {
	return e.decodeValue(n, reflect.ValueOf(into).Elem())
}

func (e Environment) decodeValue(n node, into reflect.Value) error {
	if n.absent() {
		return nil
	}
	if free, ok := into.Addr().Interface().(*apiextensionsv1.JSON); ok {
		var err error
		free.Raw, err = json.Marshal(e.freeForm(n))
		return err
	}
	if n.Kind == yaml.ScalarNode && len(e.unset(n)) > 0 && (into.Kind() == reflect.Pointer || into.Kind() == reflect.Bool) {
		return nil // As in port: ${DB2i_PORT}, which leaves the default.
	}
	switch into.Kind() {
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		return e.decodeValue(n, into.Elem())
	case reflect.Struct, reflect.Map:
		if n.Kind != yaml.MappingNode {
			return n.errorf("it must be a map of keys to values")
		}
		return e.decodeEntries(n, into)
	case reflect.Slice:
		if n.Kind != yaml.SequenceNode {
			return n.errorf("it must be a list")
		}
		return e.decodeEntries(n, into)
	}
	if n.Kind != yaml.ScalarNode {
		return n.errorf("it must be a single value; quote it if it is text")
	}
	if err := setScalar(into, e.expand(n.Value)); err != nil {
		return n.errorf("%w", err)
	}
	return nil
}

func (e Environment) decodeEntries(n node, into reflect.Value) error {
	var errs []error
	for name, entry := range n.entries() {
		if into.Kind() == reflect.Struct {
			if field := fieldByTag(into, name); field.IsValid() {
				errs = append(errs, e.decodeValue(entry, field))
			}
			continue
		}
		item := reflect.New(into.Type().Elem()).Elem()
		errs = append(errs, e.decodeValue(entry, item))
		switch {
		case entry.absent():
		case into.Kind() == reflect.Slice:
			into.Set(reflect.Append(into, item))
		case into.IsNil():
			into.Set(reflect.MakeMap(into.Type()))
			fallthrough
		default:
			into.SetMapIndex(reflect.ValueOf(name), item)
		}
	}
	return errors.Join(errs...)
}

func fieldByTag(of reflect.Value, name string) reflect.Value {
	for field, value := range of.Fields() {
		if field.Anonymous {
			if inner := fieldByTag(value, name); inner.IsValid() {
				return inner
			}
		} else if tag, _, _ := strings.Cut(field.Tag.Get("json"), ","); tag == name && field.IsExported() {
			return value
		}
	}
	return reflect.Value{}
}

func setScalar(into reflect.Value, text string) error {
	if into.Kind() == reflect.String {
		into.SetString(text)
		return nil
	}
	if text = strings.TrimSpace(text); into.Kind() == reflect.Bool {
		value, err := parseBool(text)
		into.SetBool(value)
		return err
	}
	number, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil || math.IsNaN(number) || math.IsInf(number, 0):
		return errors.New("it must be a number")
	case into.Kind() == reflect.Float64:
		into.SetFloat(number)
	case number != math.Trunc(number) || math.Abs(number) > math.MaxInt32:
		return errors.New("it must be a whole number below 2,147,483,648")
	default:
		into.SetInt(int64(number))
	}
	return nil
}

// freeForm keeps numbers as they were written, so that a default of 007 or 1.10 is still that as text.
func (e Environment) freeForm(n node) any {
	switch {
	case n.absent():
		return nil
	case n.Kind == yaml.MappingNode:
		object := map[string]any{}
		for name, entry := range n.entries() {
			object[name] = e.freeForm(entry)
		}
		return object
	case n.Kind == yaml.SequenceNode:
		items := []any{}
		for _, item := range n.entries() {
			items = append(items, e.freeForm(item))
		}
		return items
	case n.Tag == "!!bool":
		return strings.EqualFold(n.Value, "true")
	case (n.Tag == "!!int" || n.Tag == "!!float") && isPlainNumber(n.Value):
		return json.Number(n.Value)
	}
	return e.expand(n.Value)
}

// isPlainNumber reports whether text survives being read as a number and written again, as an API server does.
func isPlainNumber(text string) bool {
	number, err := strconv.ParseFloat(text, 64)
	return err == nil && strconv.FormatFloat(number, 'f', -1, 64) == text && json.Valid([]byte(text))
}

// unquote makes default: "10" the same definition as default: 10, where a number or a boolean is meant.
func unquote(parameter v1alpha1.SQLParameter) {
	if parameter.Type == "string" || parameter.Type == "array" {
		return
	}
	values := []*apiextensionsv1.JSON{parameter.Default}
	for i := range parameter.Enum {
		values = append(values, &parameter.Enum[i])
	}
	for _, value := range values {
		var text string
		if value != nil && json.Unmarshal(value.Raw, &text) == nil && (isPlainNumber(text) || text == "true" || text == "false") {
			value.Raw = []byte(text)
		}
	}
}
