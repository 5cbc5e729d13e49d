package crush

import (
	"path/filepath"
	"testing"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/agent/agenttest"
)

func TestConformance(t *testing.T) { agenttest.Run(t, New) }

func FuzzRead(f *testing.F) { agenttest.Fuzz(f, New) }

const parentID = "bee51173-62ce-4067-a30f-746782ee9f6a"

func TestParentsCostLeavesOutItsSubagent(t *testing.T) {
	got := agenttest.Load(t, New, "testdata/current").Session(t, parentID)
	agenttest.Equal(t, got.Calls[0].CostUSD, 0.023262-0.002556)
	agenttest.Equal(t, got.Usage().Total(), 0)
	agenttest.Equal(t, got.Head.ContextTokens, 6180)
}

func TestUnlistedProjectIsFoundFromInside(t *testing.T) {
	s := agenttest.Load(t, New, "testdata/current")
	s.Write(t, ".local/share/crush/projects.json", "{}")
	project := filepath.Join(s.Env.Home, "src", "shop-api")
	s.Env.Cwd = filepath.Join(project, "a", "b")
	s.Adapter = New(s.Env)
	target := s.Session(t, parentID).Target()
	agenttest.Equal(t, target.Header.Cwd, project)

	resume, _ := adapter{}.Resume(target, agent.ResumeOptions{Cwd: project, AutoApprove: true})
	agenttest.Equal(t, resume.Args, []string{"--session", parentID, "--yolo"})
	plan, _ := adapter{}.Send(agent.SendRequest{Target: &target, Cwd: s.Env.Home, AutoApprove: true})
	agenttest.Equal(t, plan.Command.Args, []string{"run", "--quiet", "--session", parentID, "--data-dir", filepath.Join(project, dataFolder)})
	agenttest.Equal(t, plan.AlwaysApproves, true)
	agenttest.Equal(t, loggedID(nil, []byte("INFO Created session for non-interactive run session_id=n\n")), "n")
}
