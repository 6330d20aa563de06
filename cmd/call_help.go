package cmd

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/triage-mcp/triage-mcp/server/tools"
)

// Help and completion know the built-in tools only, so that neither connects to anything.

type toolSchema struct {
	Required   []string
	Properties map[string]struct {
		Type, Description string
		Default           json.RawMessage
	}
}

func schemaOf(tool *tools.Tool) (schema toolSchema) {
	_ = json.Unmarshal(tool.InputSchema(), &schema) // A test lists every built-in's schema.
	return schema
}

// explainTools makes "call TOOL --help" describe that tool.
func explainTools(call *cobra.Command) {
	general := call.HelpFunc()
	call.SetHelpFunc(func(command *cobra.Command, args []string) {
		if tool := tools.Builtin(command.Flags().Arg(0)); tool != nil {
			printToolHelp(command.OutOrStdout(), tool)
		} else {
			general(command, args)
		}
	})
}

func printToolHelp(out io.Writer, tool *tools.Tool) {
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintf(table, "%s\n\nUsage:\n  triage-mcp call %s [key=value...] [flags]\n\nArguments:\n", tool.Description, tool.Name)
	schema := schemaOf(tool)
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		argument := schema.Properties[name]
		if slices.Contains(schema.Required, name) {
			argument.Description += " (required)"
		} else if argument.Default != nil {
			argument.Description += fmt.Sprintf(" (default %s)", argument.Default)
		}
		fmt.Fprintf(table, "  %s=%s\t%s\n", name, strings.ToUpper(argument.Type), strings.TrimSpace(argument.Description))
	}
	fmt.Fprintln(table, "\nFor the flags, see triage-mcp call --help.")
	_ = table.Flush()
}

// completeCall offers the tools' names, and then the chosen tool's arguments.
func completeCall(_ *cobra.Command, args []string, _ string) (choices []cobra.Completion, _ cobra.ShellCompDirective) {
	if len(args) == 0 {
		for _, tool := range tools.Builtins() {
			choices = append(choices, cobra.CompletionWithDesc(tool.Name, tool.Title))
		}
		return choices, cobra.ShellCompDirectiveNoFileComp
	}
	if tool := tools.Builtin(args[0]); tool != nil {
		for name, argument := range schemaOf(tool).Properties {
			choices = append(choices, cobra.CompletionWithDesc(name+"=", argument.Description))
		}
		slices.Sort(choices)
	}
	return choices, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

// completeFlags offers the values of the flags that have a fixed few.
func completeFlags(command *cobra.Command) {
	for flag, values := range map[string][]string{
		"output": {"text", "json"}, "transport": {"stdio", "http"}, "log-level": {"debug", "info", "warn", "error"},
	} {
		// It fails only where the command has no such flag.
		_ = command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
	}
}

// callFlagError knows that a tool's argument is easily written as a flag.
func callFlagError(command *cobra.Command, err error) error {
	name, isUnknown := strings.CutPrefix(err.Error(), "unknown flag: --")
	if tool := tools.Builtin(command.Flags().Arg(0)); isUnknown && tool != nil {
		name = strings.ReplaceAll(name, "-", "_")
		if _, isArgument := schemaOf(tool).Properties[name]; isArgument {
			return usagef("%s is an argument of the tool, not a flag; write %[1]s=VALUE", name)
		}
	}
	return flagError(command, err)
}
