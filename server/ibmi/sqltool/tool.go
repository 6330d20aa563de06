// Package sqltool turns a declared SQL tool into one that can be listed and called.
package sqltool

// Tool is a checked SQL tool. It is immutable.
type Tool struct {
	Name string
}
