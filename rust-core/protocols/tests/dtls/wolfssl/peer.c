// One end of DTLS 1.3 with wolfSSL, whose datagrams are lines of hexadecimal on its standard
// streams.
//
// usage: peer client|server certificate|raw-key|psk GROUP MTU OWN SECRET TRUSTED
//
// OWN is a certificate, a raw key or a pre-shared key's identity, and TRUSTED an authority's
// certificate or the other end's raw key. The line `again` starts a new connection, which a client
// tries to resume, and `timeout` runs the timer out. Each line is answered with datagrams, and then
// `.` and the state. Application data is sent back.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wolfssl/ssl.h>

typedef struct
{
    unsigned char bytes[1 << 14];
    int length;
} Bytes;

static Bytes own, secret, trusted, arrived;

static void
Decode(const char* hex, Bytes* into)
{
    for (into->length = 0; sscanf(hex, "%2hhx", &into->bytes[into->length]) == 1; hex += 2)
    {
        into->length++;
    }
}

static void
Check(int result, const char* what)
{
    if (result != WOLFSSL_SUCCESS)
    {
        printf(". cannot %s: %d\n", what, result);
        exit(1);
    }
}

static int
Receive(WOLFSSL* ssl, char* buffer, int room, void* context)
{
    const int length = arrived.length < room ? arrived.length : room;
    memcpy(buffer, arrived.bytes, length);
    arrived.length = 0;
    return length > 0 ? length : WOLFSSL_CBIO_ERR_WANT_READ;
}

static int
Send(WOLFSSL* ssl, char* buffer, int length, void* context)
{
    for (int place = 0; place < length; place++)
    {
        printf("%02x", (unsigned char)buffer[place]);
    }
    puts("");
    return length;
}

static unsigned int
ServerKey(WOLFSSL* ssl,
          const char* identity,
          unsigned char* key,
          unsigned int room,
          const char** suite)
{
    *suite = "TLS13-AES128-GCM-SHA256";
    memcpy(key, secret.bytes, secret.length);
    return strcmp(identity, (const char*)own.bytes) == 0 ? secret.length : 0;
}

static unsigned int
ClientKey(WOLFSSL* ssl,
          const char* hint,
          char* identity,
          unsigned int identityRoom,
          unsigned char* key,
          unsigned int room,
          const char** suite)
{
    strcpy(identity, (const char*)own.bytes);
    return ServerKey(ssl, identity, key, room, suite);
}

static WOLFSSL_CTX*
Configure(int isClient, const char* proof)
{
    WOLFSSL_CTX* context =
        wolfSSL_CTX_new(isClient ? wolfDTLSv1_3_client_method() : wolfDTLSv1_3_server_method());
    wolfSSL_CTX_SetIORecv(context, Receive);
    wolfSSL_CTX_SetIOSend(context, Send);
    if (strcmp(proof, "psk") == 0)
    {
        if (isClient)
        {
            wolfSSL_CTX_set_psk_client_tls13_callback(context, ClientKey);
        }
        else
        {
            wolfSSL_CTX_set_psk_server_tls13_callback(context, ServerKey);
        }
        return context;
    }
    const int der = WOLFSSL_FILETYPE_ASN1;
    Check(wolfSSL_CTX_use_certificate_buffer(context, own.bytes, own.length, der),
          "use its credential");
    Check(wolfSSL_CTX_use_PrivateKey_buffer(context, secret.bytes, secret.length, der),
          "use its key");
    wolfSSL_CTX_set_verify(context,
                           WOLFSSL_VERIFY_PEER | WOLFSSL_VERIFY_FAIL_IF_NO_PEER_CERT,
                           NULL);
    if (strcmp(proof, "raw-key") == 0)
    {
        const char type = WOLFSSL_CERT_TYPE_RPK;
        Check(wolfSSL_CTX_set_client_cert_type(context, &type, 1), "set the client's type");
        Check(wolfSSL_CTX_set_server_cert_type(context, &type, 1), "set the server's type");
        Check(wolfSSL_CTX_set_expected_rpk(context, trusted.bytes, trusted.length),
              "trust the key");
    }
    else
    {
        Check(wolfSSL_CTX_load_verify_buffer(context, trusted.bytes, trusted.length, der),
              "trust the authority");
    }
    return context;
}

static WOLFSSL*
Open(WOLFSSL_CTX* context, int isClient, int group, int mtu)
{
    static char address[16];
    WOLFSSL* ssl = wolfSSL_new(context);
    wolfSSL_dtls_set_using_nonblock(ssl, 1);
    // A cookie is bound to it.
    Check(wolfSSL_dtls_set_peer(ssl, address, sizeof address), "set the peer");
    Check(wolfSSL_dtls_set_mtu(ssl, mtu), "set the MTU");
    Check(wolfSSL_set_groups(ssl, &group, 1), "use the group");
    if (!isClient)
    {
        Check(wolfSSL_dtls13_allow_ch_frag(ssl, 1), "allow fragments");
    }
    return ssl;
}

// Returns wolfSSL's error, which is that it wants to read if all is well.
static int
Advance(WOLFSSL* ssl, int isClient)
{
    static char data[1 << 14];
    int result = WOLFSSL_SUCCESS;
    if (!wolfSSL_is_init_finished(ssl))
    {
        result = isClient ? wolfSSL_connect(ssl) : wolfSSL_accept(ssl);
    }
    while (result > 0 && (result = wolfSSL_read(ssl, data, sizeof data)) > 0)
    {
        result = wolfSSL_write(ssl, data, result);
    }
    return wolfSSL_get_error(ssl, result);
}

int
main(int count, char** arguments)
{
    static char line[2 * sizeof arrived.bytes];
    Check(count == 8 ? wolfSSL_Init() : 0, "start");
    const int isClient = strcmp(arguments[1], "client") == 0;
    Decode(arguments[5], &own);
    Decode(arguments[6], &secret);
    Decode(arguments[7], &trusted);
    WOLFSSL_CTX* context = Configure(isClient, arguments[2]);
    WOLFSSL* ssl = NULL;
    while (fgets(line, sizeof line, stdin))
    {
        if (strcmp(line, "again\n") == 0)
        {
            WOLFSSL_SESSION* session = ssl && isClient ? wolfSSL_get1_session(ssl) : NULL;
            ssl = Open(context, isClient, atoi(arguments[3]), atoi(arguments[4]));
            Check(session ? wolfSSL_set_session(ssl, session) : WOLFSSL_SUCCESS, "resume");
        }
        else if (strcmp(line, "timeout\n") == 0)
        {
            wolfSSL_dtls_got_timeout(ssl);
        }
        else
        {
            Decode(line, &arrived);
        }
        const int error = Advance(ssl, isClient);
        if (error != WOLFSSL_ERROR_WANT_READ)
        {
            printf(". error %d\n", error);
        }
        else
        {
            puts(wolfSSL_is_init_finished(ssl) ? ". established" : ". handshaking");
        }
        fflush(stdout);
    }
}
