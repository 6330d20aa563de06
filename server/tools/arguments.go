package tools

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/triage-mcp/triage-mcp/server/answer"
)

// ArgumentError marks a call that was refused for its arguments, before any work.
type ArgumentError struct{ Err error }

func (e ArgumentError) Error() string { return e.Err.Error() }

// argumentSpec is what a built-in tool accepts.
type argumentSpec struct {
	schema     json.RawMessage
	properties map[string]*jsonschema.Schema
	required   []string
}

// specOf panics on a struct that has no schema. A test lists every tool.
func specOf[Args any](defaults Args) argumentSpec {
	schema := must(jsonschema.For[Args](nil))
	var values map[string]json.RawMessage
	if err := json.Unmarshal(must(json.Marshal(defaults)), &values); err != nil {
		panic(err)
	}
	for name, property := range schema.Properties {
		// Some model providers reject a list of types; null is accepted all the same.
		if len(property.Types) == 2 {
			property.Type, property.Types = property.Types[1], nil
		}
		if !slices.Contains(schema.Required, name) {
			property.Default = values[name]
		}
	}
	return argumentSpec{schema: must(json.Marshal(schema)), properties: schema.Properties, required: schema.Required}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// decode fills args, which holds the defaults. A misspelt argument is an error,
// since ignoring it would answer a different question.
func (s argumentSpec) decode(arguments json.RawMessage, args any) error {
	var given map[string]json.RawMessage
	if err := json.Unmarshal(arguments, &given); err != nil {
		return errors.New("the arguments must be a JSON object")
	}
	for name := range given {
		if s.properties[name] == nil {
			return answer.NotFound("argument", name, slices.Collect(maps.Keys(s.properties)))
		}
	}
	for _, name := range s.required {
		if value := given[name]; value == nil || string(value) == "null" {
			return fmt.Errorf("the argument %s is required: %s", name, s.properties[name].Description)
		}
	}
	if len(given) == 0 {
		return nil
	}
	err := json.Unmarshal(arguments, args)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return s.wrongType(mismatch)
	}
	return err
}

func (s argumentSpec) wrongType(mismatch *json.UnmarshalTypeError) error {
	// The path of a field in an embedded struct starts with that struct's name.
	name := mismatch.Field[strings.LastIndexByte(mismatch.Field, '.')+1:]
	property := s.properties[name]
	if property == nil {
		return mismatch
	}
	wanted := property.Type
	if property.Items != nil {
		wanted += " of " + property.Items.Type
	}
	return fmt.Errorf("the argument %s must be of type %s, not %s", name, wanted, mismatch.Value)
}
