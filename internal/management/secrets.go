package management

import (
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"net"
	"path"
	"strconv"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/capdock/capdock/pkg/container"
)

// secrets are the plane's keys and certificates, and its host port, by file name.
type secrets map[string][]byte

// portFile is written last, so it also says that the rest is complete.
const portFile = "port"

func (p *Plane) readSecrets(ctx context.Context, etcdID string) (secrets, error) {
	files, err := p.Engine.ReadFiles(ctx, etcdID, secretDirectory)
	if len(files[portFile]) == 0 {
		return nil, err
	}
	return files, err
}

func (p *Plane) ensureSecrets(ctx context.Context, etcdID string) (secrets, error) {
	if stored, err := p.readSecrets(ctx, etcdID); stored != nil || err != nil {
		return stored, err
	}
	made, err := newSecrets()
	if err != nil {
		return nil, err
	}
	var files []container.File
	for name, content := range made {
		files = append(files, secretFile(path.Join(secretDirectory, name), content))
	}
	if made[portFile], err = freePort(); err != nil {
		return nil, err
	}
	return made, p.Engine.WriteFiles(ctx, etcdID, append(files, secretFile(path.Join(secretDirectory, portFile), made[portFile]))...)
}

// freePort avoids the ephemeral range, where any connection could take the port while the plane is down.
func freePort() ([]byte, error) {
	const first, last = 16443, 16543
	for port := first; port < last; port++ {
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			return fmt.Append(nil, port), listener.Close()
		}
	}
	return nil, fmt.Errorf("no port from %d to %d is free on 127.0.0.1", first, last)
}

func (s secrets) port() uint16 {
	port, _ := strconv.ParseUint(string(s[portFile]), 10, 16)
	return uint16(port)
}

func secretFile(path string, content []byte) container.File {
	return container.File{Path: path, Mode: 0o600, Content: content}
}

// newSecrets gives etcd an authority of its own, so that no client of the API can go round it.
func newSecrets() (secrets, error) {
	s := secrets{}
	server := func(host string) *x509.Certificate {
		return &x509.Certificate{
			Subject: pkix.Name{CommonName: host}, DNSNames: []string{host, "localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
			ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		}
	}
	client := func(name string, groups ...string) *x509.Certificate {
		return &x509.Certificate{Subject: pkix.Name{CommonName: name, Organization: groups}, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}
	}
	etcd := server(etcdName)
	// etcd's gateway connects to etcd with this certificate.
	etcd.ExtKeyUsage = append(etcd.ExtKeyUsage, x509.ExtKeyUsageClientAuth)

	_, err := s.newKey("service-account")
	return s, errors.Join(err,
		s.newAuthority("etcd-ca", map[string]*x509.Certificate{"etcd": etcd, "etcd-client": client(apiServerName)}),
		s.newAuthority("ca", map[string]*x509.Certificate{
			"apiserver": server(apiServerName), "webhook": server(managerName),
			"admin": client("capdock-admin", "system:masters"), "controllers": client("capdock-controllers", "system:masters"),
		}),
	)
}

// newAuthority makes a self-signed authority, and a key and certificate from each template.
func (s secrets) newAuthority(name string, templates map[string]*x509.Certificate) error {
	authorityKey, err := s.newKey(name)
	if err != nil {
		return err
	}
	// Backdated, since an engine's VM may be behind this machine's clock.
	authority, err := cert.NewSelfSignedCACert(cert.Config{CommonName: "capdock-" + name, NotBefore: time.Now().Add(-24 * time.Hour)}, authorityKey)
	if err != nil {
		return err
	}
	if s[name+".crt"], err = cert.EncodeCertificates(authority); err != nil {
		return err
	}
	for name, template := range templates {
		key, err := s.newKey(name)
		if err != nil {
			return err
		}
		template.NotBefore, template.NotAfter, template.KeyUsage = authority.NotBefore, authority.NotAfter, x509.KeyUsageDigitalSignature
		raw, err := x509.CreateCertificate(rand.Reader, template, authority, key.Public(), authorityKey)
		if err != nil {
			return err
		}
		if s[name+".crt"], err = cert.EncodeCertificates(&x509.Certificate{Raw: raw}); err != nil {
			return err
		}
	}
	return nil
}

func (s secrets) newKey(name string) (crypto.Signer, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err == nil {
		s[name+".key"], err = keyutil.MarshalPrivateKeyToPEM(key)
	}
	return key, err
}

func (s secrets) kubeconfig(server, user string) *clientcmdapi.Config {
	const name = "capdock-management"
	return &clientcmdapi.Config{
		CurrentContext: name,
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: server, CertificateAuthorityData: s["ca.crt"]}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {ClientCertificateData: s[user+".crt"], ClientKeyData: s[user+".key"]}},
	}
}

func (s secrets) adminKubeconfig() *clientcmdapi.Config {
	return s.kubeconfig(fmt.Sprint("https://127.0.0.1:", s.port()), "admin")
}

func (s secrets) internalKubeconfig() ([]container.File, error) {
	content, err := clientcmd.Write(*s.kubeconfig("https://"+apiServerName+":6443", "controllers"))
	return []container.File{secretFile(KubeconfigFile, content)}, err
}
