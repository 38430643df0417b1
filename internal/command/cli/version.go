package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// release is set by the linker, for an archive.
var release string

type versionInfo struct {
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func currentVersion() versionInfo {
	version := release
	if build, has := debug.ReadBuildInfo(); has {
		version = cmp.Or(version, build.Main.Version)
	}
	return versionInfo{cmp.Or(version, "(devel)"), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
}

func (v versionInfo) String() string {
	return fmt.Sprintf("Ferry %s, %s, %s\n", v.Version, v.Go, v.Platform)
}

func versionCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Print Ferry's version", Args: cobra.NoArgs}
	output := addFormatFlag(cmd, "text")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		v := currentVersion()
		return output.write(cmd, v, v.String())
	}
	return cmd
}
