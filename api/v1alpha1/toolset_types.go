package v1alpha1

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ToolSet defines SQL tools, and a narrower view served at /mcp/<name>.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=triage
// +kubebuilder:printcolumn:name="Source",type=string,JSONPath=`.spec.source`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ToolSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ToolSetSpec `json:"spec"`
	// +optional
	Status Status `json:"status,omitzero"`

	// FromPack marks a set read from a pack, whose author also declared its source:
	// a tool's own word then allows writes and ad hoc SQL. No manifest can set it.
	FromPack bool `json:"-"`
	// Unlisted marks a set that only holds the tools that a pack put in no toolset.
	Unlisted bool `json:"-"`
}

// ToolSetList is a list of ToolSets.
//
// +kubebuilder:object:root=true
type ToolSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ToolSet `json:"items"`
}

// ToolSetSpec lists the tools of one view.
//
// +kubebuilder:validation:XValidation:rule="!has(self.tools) || size(self.tools) == 0 || has(self.source)",message="source is required when there are tools"
type ToolSetSpec struct {
	// Title is a short name for people.
	Title string `json:"title,omitempty"`
	// Description says what the tools are for.
	Description string `json:"description,omitempty"`
	// Source names the IBMiSource that the tools run on.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Source string `json:"source,omitempty"`
	// Tools are SQL tools by name, in IBM's YAML tool schema less "source".
	// +kubebuilder:validation:MaxProperties=2000
	Tools map[string]SQLTool `json:"tools,omitempty"`
	// Include adds built-in tools, or tools that another ToolSet defines, by name or glob. It grants nothing.
	// +kubebuilder:validation:MaxItems=2000
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=128
	Include []string `json:"include,omitempty"`
	// Selector picks the targets, roots and sources that this view shows. The default is all.
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
}

// SQLTool is one statement that an agent can run.
//
// +kubebuilder:validation:XValidation:rule="has(self.statement) || (has(self.enabled) && !self.enabled)",message="statement is required unless enabled is false"
type SQLTool struct {
	// Enabled false keeps the tool from being checked or served.
	Enabled *bool `json:"enabled,omitempty"`
	// Description tells the agent what the tool answers.
	// +kubebuilder:validation:MinLength=1
	Description string `json:"description"`
	// Statement is the SQL, with :name for each parameter, or ? for each in order.
	Statement string `json:"statement,omitempty"`
	// Parameters are the tool's arguments.
	// +kubebuilder:validation:MaxItems=200
	// +listType=map
	// +listMapKey=name
	Parameters []SQLParameter `json:"parameters,omitempty"`
	// Security says what the statement may do.
	// +optional
	Security SQLSecurity `json:"security,omitzero"`
	// RowsToFetch is the most rows returned. The default is 100.
	// +kubebuilder:validation:Minimum=1
	RowsToFetch *int32 `json:"rowsToFetch,omitempty"`
	// FetchAllRows returns up to 30,000 rows, unless rowsToFetch is set.
	FetchAllRows bool `json:"fetchAllRows,omitempty"`
	// ResponseFormat is the form of the text block. The default is json.
	// +kubebuilder:validation:Enum=json;markdown
	ResponseFormat string `json:"responseFormat,omitempty"`
	// TableFormat is the style of a markdown response's table. The default is markdown.
	// +kubebuilder:validation:Enum=markdown;ascii;grid;compact
	TableFormat string `json:"tableFormat,omitempty"`
	// MaxDisplayRows is the most rows in a markdown response's table. The default is 100.
	// +kubebuilder:validation:Minimum=1
	MaxDisplayRows *int32 `json:"maxDisplayRows,omitempty"`
	// Annotations are shown to MCP clients. Other keys are accepted and not shown.
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Annotations SQLAnnotations `json:"annotations,omitzero"`
	// The hints may also stand here, as in older packs. Annotations win.
	SQLHints `json:",inline"`
	// Domain is a note for people.
	Domain string `json:"domain,omitempty"`
	// Category is a note for people.
	Category string `json:"category,omitempty"`
	// Metadata holds free-form notes for people.
	Metadata *apiextensionsv1.JSON `json:"metadata,omitempty"`
}

// SQLParameter is one argument of a tool.
type SQLParameter struct {
	// Name is the argument's name, and :name in the statement.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=128
	Name string `json:"name"`
	// Type is the argument's type.
	// +kubebuilder:validation:Enum=string;integer;float;boolean;array
	Type string `json:"type"`
	// ItemType is the type of an array's items. The default is string.
	// +kubebuilder:validation:Enum=string;integer;float;boolean
	ItemType string `json:"itemType,omitempty"`
	// Description tells the agent what to pass.
	Description string `json:"description,omitempty"`
	// Default is used when the argument is left out, which makes it optional.
	Default *apiextensionsv1.JSON `json:"default,omitempty"`
	// Required false lets an argument without a default be left out; the empty string is then bound.
	Required *bool `json:"required,omitempty"`
	// Min is the least number allowed.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=number
	Min *float64 `json:"min,omitempty"`
	// Max is the greatest number allowed.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=number
	Max *float64 `json:"max,omitempty"`
	// MinLength is the fewest characters of a string, or items of an array.
	// +kubebuilder:validation:Minimum=0
	MinLength *int32 `json:"minLength,omitempty"`
	// MaxLength is the most characters of a string, or items of an array.
	// +kubebuilder:validation:Minimum=0
	MaxLength *int32 `json:"maxLength,omitempty"`
	// Pattern is a JavaScript regular expression that must match somewhere in a string.
	Pattern string `json:"pattern,omitempty"`
	// Enum lists the only values allowed.
	Enum []apiextensionsv1.JSON `json:"enum,omitempty"`
}

// SQLSecurity says what a tool's statement may do.
type SQLSecurity struct {
	// ReadOnly false lets the statement write, if the source has allowWrites. The default is true.
	ReadOnly *bool `json:"readOnly,omitempty"`
	// MaxQueryLength is the most characters in the statement. The default is 10,000.
	// +kubebuilder:validation:Minimum=1
	MaxQueryLength *int32 `json:"maxQueryLength,omitempty"`
	// ForbiddenKeywords are words that the statement must not hold outside literals and comments.
	ForbiddenKeywords []string `json:"forbiddenKeywords,omitempty"`
}

// SQLAnnotations are a tool's MCP annotations.
type SQLAnnotations struct {
	// Title is the tool's name for people. The default is made from its name.
	Title    string `json:"title,omitempty"`
	SQLHints `json:",inline"`
	// Domain is a note for people.
	Domain string `json:"domain,omitempty"`
	// Category is a note for people.
	Category string `json:"category,omitempty"`
}

// SQLHints tell a client what a tool may do. They grant nothing.
type SQLHints struct {
	// ReadOnlyHint says that the tool changes nothing. The default follows security.readOnly.
	ReadOnlyHint *bool `json:"readOnlyHint,omitempty"`
	// DestructiveHint says that the tool may destroy data. The default is true for a tool that writes.
	DestructiveHint *bool `json:"destructiveHint,omitempty"`
	// IdempotentHint says that a second call changes nothing more. The default is false for a tool that writes.
	IdempotentHint *bool `json:"idempotentHint,omitempty"`
	// OpenWorldHint says that the tool reaches beyond the database.
	OpenWorldHint *bool `json:"openWorldHint,omitempty"`
}
