package claude

import (
	"path/filepath"

	"github.com/skein-cli/skein/agent"
)

// ProjectFolders implements [agent.ProjectOwner].
func (adapter) ProjectFolders(root agent.Root, dir string) []string {
	if root.Kind == kindDesktop {
		return nil
	}
	return []string{filepath.Join(root.Path, "projects", projectFolder(dir), "memory")}
}
