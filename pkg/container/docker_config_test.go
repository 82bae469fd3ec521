package container

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/docker/cli/cli/config"
	"github.com/moby/moby/api/pkg/authconfig"
	. "github.com/onsi/gomega"
)

// The server plays an engine, since no registry is in reach of the tests.
func TestPullUsesTheUsersContextAndCredentials(t *testing.T) {
	g, home := NewWithT(t), t.TempDir()
	socket := filepath.Join(home, "s")
	logins := make(chan string, 2)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/images/create") {
			return
		}
		login, _ := authconfig.Decode(r.Header.Get("X-Registry-Auth"))
		logins <- login.Username
		_, _ = io.WriteString(w, `{"id": "a", "status": "Downloading", "progressDetail": {"current": 1, "total": 10}}
			{"id": "b", "status": "Downloading", "progressDetail": {"current": 2, "total": 20}}
			{"id": "a", "status": "Downloading", "progressDetail": {"current": 10, "total": 10}}`)
		if login.Username == "" {
			_, _ = io.WriteString(w, `{"errorDetail": {"message": "denied"}}`)
		}
	}))
	var err error
	server.Listener, err = net.Listen("unix", socket)
	g.Expect(err).NotTo(HaveOccurred())
	server.Start()
	defer server.Close()

	for path, content := range map[string]string{
		"config.json": `{"currentContext": "lab", "auths": {"https://index.docker.io/v1/": {"auth": "YWRhOnB3"}}}`,
		fmt.Sprintf("contexts/meta/%x/meta.json", sha256.Sum256([]byte("lab"))): `{"Name": "lab", "Endpoints": {"docker": {"Host": "unix://` + socket + `"}}}`,
	} {
		g.Expect(os.MkdirAll(filepath.Dir(filepath.Join(home, path)), 0o700)).To(Succeed())
		g.Expect(os.WriteFile(filepath.Join(home, path), []byte(content), 0o600)).To(Succeed())
	}
	config.SetDir(home)
	t.Setenv("DOCKER_HOST", "")
	t.Setenv("DOCKER_CONTEXT", "")

	docker, err := NewDockerAsUser()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(docker.Address()).To(Equal("unix://" + socket))
	var progress string
	docker.OnPull = func(_ string, done, total int64) { progress = fmt.Sprint(done, "/", total) }
	g.Expect(docker.PullImage(t.Context(), "kindest/node:v1")).To(Succeed())
	g.Expect(<-logins + " " + progress).To(Equal("ada 12/30"))
	g.Expect(docker.PullImage(t.Context(), "elsewhere.example/app")).To(MatchError("denied"), "a login is only for its own registry")

	t.Setenv("DOCKER_HOST", "unix:///chosen.sock")
	g.Expect(NewDockerAsUser()).To(HaveField("Address()", "unix:///chosen.sock"))
}
