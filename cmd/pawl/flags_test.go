package main

import (
	"slices"
	"testing"

	"github.com/alecthomas/kong"
)

// A variable left in a shell must not turn into another command's --dry-run or --days.
func TestOnlyTheSettingsOfARunningPawlAreVariables(t *testing.T) {
	root := kong.Must(&commands{}, kong.DefaultEnvars("PAWL"), kong.Vars{"version": ""}).Model.Node
	dev := root.Children[slices.IndexFunc(root.Children, func(n *kong.Node) bool { return n.Name == "dev" })]
	for _, command := range root.Leaves(false) {
		for _, flag := range slices.Concat(command.AllFlags(false)...) {
			isSetting := slices.ContainsFunc(dev.Flags, func(f *kong.Flag) bool { return f.Name == flag.Name })
			if !isSetting && len(flag.Envs) > 0 && flag.Envs[0] != "-" {
				t.Errorf("%s --%s reads %s", command.Name, flag.Name, flag.Envs)
			}
		}
	}
}
