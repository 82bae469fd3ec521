package kubeconfig

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

const usersOwn = `
current-context: work
contexts: [{name: work, context: {cluster: capdock-mine, user: me}}]
clusters: [{name: capdock-mine, cluster: {server: "https://work.example"}}]
users: [{name: me, user: {client-key: relative/key}}]
`

var ours, anothers = Entries{Owner: "ours"}, Entries{Owner: "another"}

func usersFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config")
	NewWithT(t).Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
	t.Setenv("KUBECONFIG", path)
	return path
}

func cluster(name, server string) *clientcmdapi.Config {
	return &clientcmdapi.Config{
		CurrentContext: name,
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: server}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: "token"}},
	}
}

func TestOnlyOurEntriesComeAndGo(t *testing.T) {
	g, path := NewWithT(t), usersFile(t, usersOwn)
	g.Expect(anothers.Add(cluster("capdock-theirs", "https://theirs"))).To(Succeed())
	before := clientcmd.GetConfigFromFileOrDie(path)

	g.Expect(ours.Add(cluster("capdock-a", "https://old"))).To(Succeed())
	g.Expect(ours.Add(cluster("capdock-b", "https://b"))).To(Succeed())
	g.Expect(ours.Add(cluster("capdock-a", "https://new"))).To(Succeed())
	g.Expect(clientcmd.LoadFromFile(path)).To(And(HaveField("CurrentContext", "capdock-a"), HaveField("Clusters", HaveKeyWithValue("capdock-a", HaveField("Server", "https://new")))))

	g.Expect(ours.Remove("capdock-b")).To(Succeed())
	g.Expect(clientcmd.LoadFromFile(path)).To(And(HaveField("CurrentContext", "capdock-a"), HaveField("Contexts", Not(HaveKey("capdock-b")))))
	g.Expect(ours.RemoveAll()).To(Succeed())
	before.CurrentContext = ""
	g.Expect(clientcmd.LoadFromFile(path)).To(Equal(before))
}

func TestEntryThatIsNotOursIsLeftByteForByte(t *testing.T) {
	g, path := NewWithT(t), usersFile(t, usersOwn)
	g.Expect(ours.CheckFree("capdock-mine")).To(MatchError(ContainSubstring("not this cluster's")))
	g.Expect(ours.Add(cluster("capdock-mine", "https://ours"))).NotTo(Succeed())
	g.Expect(ours.Remove("capdock-mine")).To(Succeed())
	g.Expect(os.ReadFile(path)).To(BeEquivalentTo(usersOwn))
}

func TestBrokenFileIsNotOverwritten(t *testing.T) {
	g, path := NewWithT(t), usersFile(t, "clusters: [")
	g.Expect(ours.Add(cluster("capdock-a", "https://a"))).To(MatchError(ContainSubstring(path)))
	g.Expect(os.ReadFile(path)).To(BeEquivalentTo("clusters: ["))
}

func TestNewFileIsPrivate(t *testing.T) {
	g, path := NewWithT(t), filepath.Join(t.TempDir(), "new", "config")
	t.Setenv("KUBECONFIG", path)
	g.Expect(ours.Add(cluster("capdock-a", "https://a"))).To(Succeed())
	g.Expect(os.Stat(path)).To(HaveField("Mode()", os.FileMode(0o600)))
}
