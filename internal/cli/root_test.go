package cli

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestExitCodesAndMessagesWithNoEngine(t *testing.T) {
	home := t.TempDir()
	t.Setenv("DOCKER_HOST", "unix://"+filepath.Join(home, "absent.sock"))
	t.Setenv("DOCKER_CONFIG", home)
	t.Setenv("KUBECONFIG", filepath.Join(home, "kubeconfig"))
	for line, want := range map[string]string{
		"version":                         `^0 capdock development`,
		"completion bash":                 `^0 # bash completion`,
		"sideways":                        `^2 Error: unknown command`,
		"up --workers many":               `(?s)^2 .*See "capdock up --help"`,
		"up --workers 1000":               `^2 .*at most 250 nodes`,
		"up --control-planes 2":           `^2 .*odd number`,
		"up --kubernetes 1.34":            `^2 .*whole version`,
		"up My_Cluster":                   `^2 .*lower-case`,
		"up -f absent.yaml":               `^2 Error: absent.yaml: no such file`,
		"up -f -":                         `^2 .*no Cluster in -`,
		"up -f - --storage=false":         `^2 .*none of the others`,
		"up --publish 8080":               `^2 Error: --publish: .*such as 8080:80`,
		"up --ip-family six":              `^2 .*ipv4, ipv6 or dual`,
		"up team.a":                       `(?s)^1 failure +engine`,
		"up 1947 --registry=5001":         `(?s)^1 failure +engine`,
		"up 1947 --registry":              `(?s)^1 failure +engine`,
		"up -f - --remediation":           `^2 .*none of the others`,
		"node replace dev":                `^2 .*accepts 2 arg`,
		"node":                            `^2 .*node replace`,
		"load dev ./absent.tar":           `^2 .*no such file`,
		"up --registry 5000":              `^2 .*--registry=5000`,
		"up --registry-mirror https://a":  `^2 .*docker.io=https`,
		"up --registry-login a.example":   `^2 .*docker login a.example`,
		"up --registry-ca /dev/zero":      `^2 .*over 1 MiB`,
		"up --registry-ca /dev/null":      `^2 .*certificates in PEM`,
		"up --engine fd2=ssh://a,keys":    `^2 .*ssh://USER@HOST`,
		"up --engine fd2=tcp://a:1,keys":  `^2 .*ca.pem, cert.pem, key.pem`,
		"zone sideways dev fd1":           `^2 Error: unknown command`,
		"zone down dev":                   `^2 .*accepts 2 arg`,
		"down":                            `^2 .*name or --all`,
		"logs dev":                        `^2 .*"out" not set`,
		"status -o yaml":                  `^2 .*tree or json`,
		"load dev UPPER":                  `^2 .*not an image's name`,
		"init --management-kubeconfig no": `^2 Error: --management-kubeconfig`,
		"up":                              `(?s)^1 failure +engine.*fix: Start Docker`,
		"stop":                            `^1 .*does not answer.*start Docker`,
		"start dev":                       `^1 .*does not answer.*start Docker`,
		"prune":                           `^1 .*does not answer.*start Docker`,
		"status":                          `^1 .*does not answer.*capdock doctor`,
	} {
		var output bytes.Buffer
		code := Run(t.Context(), strings.Fields(line), strings.NewReader(""), &output, &output)
		NewWithT(t).Expect(fmt.Sprint(code, " ", &output)).To(MatchRegexp(want), line)
	}
}
