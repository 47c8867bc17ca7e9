#include "server/access/certificates.h"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <memory>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "core/base/errors.h"

namespace fettle::server {
namespace {

constexpr long kHourSeconds = 3'600;
constexpr long kYearSeconds = 365 * 24 * kHourSeconds;

template <typename T, auto Free>
struct Deleter {
  void operator()(T* object) const { Free(object); }
};
template <typename T, auto Free>
using Owned = std::unique_ptr<T, Deleter<T, Free>>;
using Buffer = Owned<BIO, BIO_free>;
using Certificate = Owned<X509, X509_free>;
using Key = Owned<EVP_PKEY, EVP_PKEY_free>;

Buffer BufferOf(const std::string& text) {
  return Buffer(BIO_new_mem_buf(text.data(), text.size()));
}

std::string TextOf(const Buffer& buffer) {
  char* data = nullptr;
  const long size = BIO_get_mem_data(buffer.get(), &data);
  return {data, data + size};
}

// Keeps OpenSSL from asking at the terminal.
int NoPassword(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) { return -1; }

absl::Status Fault(const std::string& path, const std::string& cause) {
  return absl::InvalidArgumentError(path + ": " + cause);
}

std::string OpenSslReason() {
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  return reason != nullptr ? reason : "no reason given";
}

absl::StatusOr<std::vector<Certificate>> ReadCertificates(const std::string& text,
                                                          const std::string& path) {
  const Buffer buffer = BufferOf(text);
  std::vector<Certificate> certificates;
  while (X509* next = PEM_read_bio_X509(buffer.get(), nullptr, NoPassword, nullptr)) {
    certificates.emplace_back(next);
  }
  if (ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE) {
    return Fault(path, fmt::format("certificate {} is damaged", certificates.size() + 1));
  }
  if (certificates.empty()) return Fault(path, "holds no certificate in PEM form");
  return certificates;
}

absl::StatusOr<std::string> AlternativeName(const std::string& host) {
  if (Owned<ASN1_OCTET_STRING, ASN1_OCTET_STRING_free>(a2i_IPADDRESS(host.c_str()))) {
    return "IP:" + host;
  }
  const auto plain = [](char c) { return absl::ascii_isalnum(c) || absl::StrContains(".-_*", c); };
  if (!host.empty() && std::ranges::all_of(host, plain)) return "DNS:" + host;
  return absl::InvalidArgumentError(
      fmt::format("expected a host's name or IP address, without a port, not '{}'", host));
}

bool Extend(X509* certificate, int extension, const std::string& value) {
  const Owned<X509_EXTENSION, X509_EXTENSION_free> made(
      X509V3_EXT_conf_nid(nullptr, nullptr, extension, value.c_str()));
  return made && X509_add_ext(certificate, made.get(), -1) == 1;
}

// A client finds a certificate that it trusts by its subject, so each gets one of its own.
bool Name(X509* certificate) {
  const Owned<BIGNUM, BN_free> serial(BN_new());
  if (!serial || BN_rand(serial.get(), 63, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) != 1) return false;
  const std::string name = fmt::format("fettled {:x}", BN_get_word(serial.get()));
  X509_NAME* subject = X509_get_subject_name(certificate);
  return BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(certificate)) != nullptr &&
         X509_NAME_add_entry_by_txt(subject, "CN", MBSTRING_ASC,
                                    reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1,
                                    0) == 1 &&
         X509_set_issuer_name(certificate, subject) == 1;
}

}  // namespace

absl::StatusOr<std::time_t> CheckTls(const TlsParts& texts, const TlsParts& paths) {
  const absl::Cleanup forget_errors = ERR_clear_error;
  if (!paths.client_ca.empty()) {
    FETTLE_RETURN_IF_ERROR(ReadCertificates(texts.client_ca, paths.client_ca).status());
  }
  FETTLE_ASSIGN_OR_RETURN(const auto chain, ReadCertificates(texts.certificate, paths.certificate));
  X509* own = chain.front().get();
  const Key key(PEM_read_bio_PrivateKey(BufferOf(texts.key).get(), nullptr, NoPassword, nullptr));
  if (!key) return Fault(paths.key, "holds no private key in PEM form without a password");
  if (X509_check_private_key(own, key.get()) != 1) {
    return Fault(paths.key, "is not the key of the first certificate in " + paths.certificate);
  }
  if (X509_cmp_current_time(X509_get0_notBefore(own)) > 0) {
    return Fault(paths.certificate, "is not valid yet");
  }
  if (X509_cmp_current_time(X509_get0_notAfter(own)) < 0) {
    return Fault(paths.certificate, "has expired");
  }
  // Such as a key too short, which gRPC would refuse only at the next handshake.
  const Owned<SSL_CTX, SSL_CTX_free> trial(SSL_CTX_new(TLS_server_method()));
  for (const Certificate& certificate : chain) {
    if (!trial || SSL_CTX_use_certificate(trial.get(), certificate.get()) != 1) {
      return Fault(paths.certificate, "cannot serve TLS: " + OpenSslReason());
    }
  }
  std::tm expiry{};
  ASN1_TIME_to_tm(X509_get0_notAfter(own), &expiry);
  return timegm(&expiry);
}

absl::StatusOr<TlsParts> MakeSelfSigned(const std::vector<std::string>& hosts) {
  std::vector<std::string> names;
  for (const std::string& host : hosts) {
    FETTLE_ASSIGN_OR_RETURN(names.emplace_back(), AlternativeName(host));
  }
  const Key key(EVP_EC_gen("P-256"));
  const Certificate made(X509_new());
  const Buffer certificate_text(BIO_new(BIO_s_mem()));
  const Buffer key_text(BIO_new(BIO_s_mem()));
  X509* certificate = made.get();
  const bool done =
      key && made && X509_set_version(certificate, X509_VERSION_3) == 1 && Name(certificate) &&
      // A client's clock may be behind.
      X509_gmtime_adj(X509_getm_notBefore(certificate), -kHourSeconds) != nullptr &&
      X509_gmtime_adj(X509_getm_notAfter(certificate), kYearSeconds) != nullptr &&
      X509_set_pubkey(certificate, key.get()) == 1 &&
      Extend(certificate, NID_basic_constraints, "critical,CA:FALSE") &&
      Extend(certificate, NID_ext_key_usage, "serverAuth") &&
      Extend(certificate, NID_subject_alt_name, absl::StrJoin(names, ",")) &&
      X509_sign(certificate, key.get(), EVP_sha256()) > 0 &&
      PEM_write_bio_X509(certificate_text.get(), certificate) == 1 &&
      PEM_write_bio_PrivateKey(key_text.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr) ==
          1;
  if (!done) return absl::InternalError("cannot make a certificate: " + OpenSslReason());
  return TlsParts{.certificate = TextOf(certificate_text), .key = TextOf(key_text)};
}

}  // namespace fettle::server
