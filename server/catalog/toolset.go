package catalog

import (
	"k8s.io/apimachinery/pkg/labels"

	"github.com/triage-mcp/triage-mcp/api/v1alpha1"
	"github.com/triage-mcp/triage-mcp/server/ibmi/sqltool"
)

// ToolSet is a ToolSet: the view served at /mcp/<name>.
type ToolSet struct {
	Entry
	Spec v1alpha1.ToolSetSpec
	// Selector picks the targets, roots and sources of this view. It is never nil.
	Selector labels.Selector
	// Builtins are the built-in tools that it includes.
	Builtins []string
	// SQLTools are those it defines or includes, sorted by name.
	SQLTools []*SQLTool
	// Conflicts are the names of its tools that another ToolSet defines differently,
	// and that are therefore missing from /mcp.
	Conflicts []string
	Unlisted  bool
}

// SQLTool is one definition on one source.
type SQLTool struct {
	*sqltool.Tool
	Source *Source
	// DefinedBy names the ToolSets that define it. A caller must be able to use one of them.
	DefinedBy []string
}

func (b *Builder) toolSets(objects []*v1alpha1.ToolSet, _ []*Source) (sets []*ToolSet, shared []*SQLTool) {
	for _, object := range objects {
		sets = append(sets, &ToolSet{Entry: newEntry(v1alpha1.KindToolSet, object, object.Status), Spec: object.Spec, Selector: labels.Everything()})
	}
	sortByName(sets)
	return sets, nil
}
