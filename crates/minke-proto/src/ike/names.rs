//! The names that rules and logs give to IKE's numbers.

use super::packet::{AUTHENTICATION, ENCRYPTION, GROUP, RANDOM_FUNCTION, SEQUENCE_NUMBERS};

type Names = &'static [(u32, &'static str)];

/// An attribute of a security association.
pub(super) struct AttributeNames {
    pub kind: u16,
    pub key: &'static str,
    /// The key of its value as a number.
    pub raw_key: &'static str,
    pub v1_values: Names,
    pub v2_values: Names,
}

macro_rules! attribute {
    ($kind:expr, $key:literal, $v1:expr, $v2:expr) => {
        AttributeNames {
            kind: $kind,
            key: $key,
            raw_key: concat!($key, "_raw"),
            v1_values: $v1,
            v2_values: $v2,
        }
    };
}

pub(super) const ATTRIBUTES: [AttributeNames; 11] = [
    attribute!(ENCRYPTION, "alg_enc", V1_CIPHERS, V2_CIPHERS),
    attribute!(2, "alg_hash", V1_HASHES, &[]),
    attribute!(AUTHENTICATION, "alg_auth", V1_AUTHENTICATION, V2_INTEGRITY),
    attribute!(RANDOM_FUNCTION, "alg_prf", &[], V2_RANDOM_FUNCTIONS),
    attribute!(GROUP, "alg_dh", V1_GROUPS, V2_GROUPS),
    attribute!(SEQUENCE_NUMBERS, "alg_esn", &[], &[(0, "NoESN"), (1, "ESN")]),
    attribute!(5, "sa_group_type", &[], &[]),
    attribute!(11, "sa_life_type", &[(1, "LifeTypeSeconds"), (2, "LifeTypeKilobytes")], &[]),
    attribute!(12, "sa_life_duration", &[], &[]),
    attribute!(14, "sa_key_length", &[], &[]),
    attribute!(15, "sa_field_size", &[], &[]),
];

const V1_CIPHERS: &[(u32, &str)] = &[
    (1, "EncDesCbc"),
    (2, "EncIdeaCbc"),
    (3, "EncBlowfishCbc"),
    (5, "EncTripleDesCbc"),
    (6, "EncCastCbc"),
    (7, "EncAesCbc"),
];
const V1_HASHES: &[(u32, &str)] = &[
    (1, "HashMd5"),
    (2, "HashSha"),
    (3, "HashTiger"),
    (4, "HashSha2_256"),
    (5, "HashSha2_384"),
    (6, "HashSha2_512"),
];
const V1_AUTHENTICATION: &[(u32, &str)] =
    &[(1, "AuthPreSharedKey"), (2, "AuthDssSignatures"), (3, "AuthRsaSignatures")];
const V1_GROUPS: &[(u32, &str)] = &[
    (1, "GroupDefault768BitModp"),
    (2, "GroupAlternate1024BitModpGroup"),
    (5, "GroupModp1536Bit"),
    (14, "GroupModp2048Bit"),
    (19, "GroupRandomEcp256"),
    (20, "GroupRandomEcp384"),
];
const V2_CIPHERS: &[(u32, &str)] = &[
    (2, "ENCR_DES"),
    (3, "ENCR_3DES"),
    (11, "ENCR_NULL"),
    (12, "ENCR_AES_CBC"),
    (13, "ENCR_AES_CTR"),
    (14, "ENCR_AES_CCM_8"),
    (15, "ENCR_AES_CCM_12"),
    (16, "ENCR_AES_CCM_16"),
    (18, "ENCR_AES_GCM_8"),
    (19, "ENCR_AES_GCM_12"),
    (20, "ENCR_AES_GCM_16"),
    (28, "ENCR_CHACHA20_POLY1305"),
];
const V2_INTEGRITY: &[(u32, &str)] = &[
    (0, "NONE"),
    (1, "AUTH_HMAC_MD5_96"),
    (2, "AUTH_HMAC_SHA1_96"),
    (5, "AUTH_AES_XCBC_96"),
    (12, "AUTH_HMAC_SHA2_256_128"),
    (13, "AUTH_HMAC_SHA2_384_192"),
    (14, "AUTH_HMAC_SHA2_512_256"),
];
const V2_RANDOM_FUNCTIONS: &[(u32, &str)] = &[
    (1, "PRF_HMAC_MD5"),
    (2, "PRF_HMAC_SHA1"),
    (4, "PRF_AES128_XCBC"),
    (5, "PRF_HMAC_SHA2_256"),
    (6, "PRF_HMAC_SHA2_384"),
    (7, "PRF_HMAC_SHA2_512"),
];
const V2_GROUPS: &[(u32, &str)] = &[
    (0, "None"),
    (1, "Modp768"),
    (2, "Modp1024"),
    (5, "Modp1536"),
    (14, "Modp2048"),
    (15, "Modp3072"),
    (16, "Modp4096"),
    (19, "Ecp256"),
    (20, "Ecp384"),
    (21, "Ecp521"),
    (31, "Curve25519"),
];

pub(super) const PAYLOADS: &[(u8, &str)] = &[
    (1, "SecurityAssociation"),
    (4, "KeyExchange"),
    (5, "Identification"),
    (6, "Certificate"),
    (7, "CertificateRequest"),
    (8, "Hash"),
    (9, "Signature"),
    (10, "Nonce"),
    (11, "Notification"),
    (12, "Delete"),
    (13, "VendorID"),
    (20, "NatDiscovery"),
    (33, "SecurityAssociation"),
    (34, "KeyExchange"),
    (35, "IdentInitiator"),
    (36, "IdentResponder"),
    (37, "Certificate"),
    (38, "CertificateRequest"),
    (39, "Authentication"),
    (40, "Nonce"),
    (41, "Notify"),
    (42, "Delete"),
    (43, "VendorID"),
    (46, "EncryptedAndAuthenticated"),
];

pub(super) const NOTIFICATIONS: &[(u16, &str)] = &[
    (7, "INVALID_SYNTAX"),
    (14, "NO_PROPOSAL_CHOSEN"),
    (17, "INVALID_KE_PAYLOAD"),
    (24, "AUTHENTICATION_FAILED"),
    (16384, "INITIAL_CONTACT"),
    (16388, "NAT_DETECTION_SOURCE_IP"),
    (16389, "NAT_DETECTION_DESTINATION_IP"),
    (16390, "COOKIE"),
    (16404, "MULTIPLE_AUTH_SUPPORTED"),
    (16406, "REDIRECT_SUPPORTED"),
    (16430, "IKEV2_FRAGMENTATION_SUPPORTED"),
    (16431, "SIGNATURE_HASH_ALGORITHMS"),
];
