package cmd

import (
	"fmt"

	"github.com/spf13/cobra"
)

func newImportCommand() *cobra.Command {
	var (
		env       envFile
		namespace string
		toolSets  []string
	)
	command := &cobra.Command{
		Use:   "import PACKS...",
		Short: "Turn IBM-format tool packs into IBMiSource and ToolSet manifests",
		Long: `Turn IBM-format tool packs (files, directories or globs) into manifests that serve the same tools.
The output holds no credential. What to create and what to review is printed on standard error.`,
		Example: "  DB2i_HOST=ibmi.corp.example triage-mcp import tools/ -n shop > ibmi.yaml",
		RunE: func(command *cobra.Command, paths []string) error {
			if len(paths) == 0 {
				return usagef("name the packs to import: a file, directory or glob")
			}
			env.optional = !command.Flags().Changed("env-file")
			if err := env.export(); err != nil {
				return usageError{err}
			}
			packs, err := readPacks(paths, toolSets)
			if err != nil {
				return usageError{err}
			}
			manifests, err := packs.Manifests(namespace)
			if err != nil {
				return usageError{err}
			}
			for _, note := range manifests.Notes {
				fmt.Fprintln(command.ErrOrStderr(), "note:", note)
			}
			_, err = command.OutOrStdout().Write(manifests.YAML)
			return err
		},
	}
	command.Flags().StringVar(&env.path, "env-file", ".env", "variables for the packs; those of the process win")
	command.Flags().StringVarP(&namespace, "namespace", "n", "", "the namespace to write into each manifest")
	command.Flags().StringSliceVar(&toolSets, "toolsets", nil, "import only these toolsets (SELECTED_TOOLSETS)")
	return command
}
