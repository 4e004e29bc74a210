package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/objstore"
)

// newS3 takes credentials, the region and the endpoint from the SDK's usual sources.
func (s *Store) newS3() (*s3.Client, error) {
	loaded, err := config.LoadDefaultConfig(context.Background(), config.WithDefaultRegion("us-east-1"),
		config.WithLogger(logging.Nop{}))
	if err != nil {
		return nil, sqlerr.New(sqlerr.IOError, "could not load the AWS configuration: %w", err)
	}
	if own, ok := loaded.HTTPClient.(*awshttp.BuildableClient); ok { // It has AWS_CA_BUNDLE.
		s.bucketTransport.TLSClientConfig = own.GetTransport().TLSClientConfig
	}
	// Only a machine's own role is looked for unasked. Without one, public buckets can still be read.
	if aws.IsCredentialsProvider(loaded.Credentials, (*ec2rolecreds.Provider)(nil)) {
		if _, err := loaded.Credentials.Retrieve(context.Background()); err != nil {
			loaded.Credentials = aws.AnonymousCredentials{}
		}
	} else {
		loaded.Credentials = discreet{loaded.Credentials}
	}
	return s3.NewFromConfig(loaded, func(o *s3.Options) {
		// Our own retries also cover a body that is cut off.
		o.Retryer, o.HTTPClient, o.UsePathStyle = aws.NopRetryer{}, direct(s.bucketTransport), o.BaseEndpoint != nil
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	}), nil
}

// discreet hides why there are no credentials, since that can quote a program's output or a file.
type discreet struct{ aws.CredentialsProvider }

func (d discreet) Retrieve(ctx context.Context) (aws.Credentials, error) {
	credentials, err := d.CredentialsProvider.Retrieve(ctx)
	if err != nil {
		err = sqlerr.New(sqlerr.InsufficientPrivilege, "could not get the AWS credentials that are configured")
	}
	return credentials, err
}

// operation is a method of the SDK's client.
type operation[In, Out any] func(*s3.Client, context.Context, *In, ...func(*s3.Options)) (*Out, error)

var regionName = regexp.MustCompile(`^[a-z0-9-]+$`)

// call makes one attempt at an operation. An answer that names the bucket's region has the next attempt go there.
func call[In, Out any](ctx context.Context, s *Store, p place, op operation[In, Out], input *In) (*Out, error) {
	client, err := s.s3()
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	region := cmp.Or(s.regions[p.bucket], client.Options().Region)
	s.mu.Unlock()
	output, err := op(client, ctx, input, func(o *s3.Options) { o.Region = region })
	answered, ok := errors.AsType[*smithyhttp.ResponseError](err)
	if !ok || answered.HTTPStatusCode() == 0 {
		return output, err
	}
	if own := answered.Response.Header.Get("X-Amz-Bucket-Region"); own != region && regionName.MatchString(own) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.regions[p.bucket] = own
		return nil, errors.New("the bucket is in another region")
	}
	refusal, hasCode := errors.AsType[smithy.APIError](err)
	switch code := answered.HTTPStatusCode(); {
	case code < http.StatusMultipleChoices, hasCode && refusal.ErrorCode() == "RequestTimeout":
		return nil, io.ErrUnexpectedEOF
	case hasCode:
		return nil, fmt.Errorf("%w (%.40s)", status(code), refusal.ErrorCode())
	default:
		return nil, status(code)
	}
}

// do is call with retries, for an answer that has no body to read.
func do[In, Out any](
	ctx context.Context, s *Store, action string, p place, op operation[In, Out], input *In,
) (output *Out, err error) {
	err = s.request(ctx, action, p, func(ctx context.Context) (_ int, err error) {
		output, err = call(ctx, s, p, op, input)
		return 0, err
	})
	return output, err
}

func (s *Store) headS3(ctx context.Context, p place) (objstore.Version, error) {
	if p.key == "" {
		return objstore.Version{}, failure("open", p, status(http.StatusNotFound))
	}
	head, err := do(ctx, s, "open", p, (*s3.Client).HeadObject, &s3.HeadObjectInput{Bucket: &p.bucket, Key: &p.key})
	if err != nil {
		return objstore.Version{}, err
	}
	return objstore.Version{Size: aws.ToInt64(head.ContentLength), Tag: quoted(head.ETag)}, nil
}

// quoted gives an ETag the quotes that some servers leave out of their listings.
func quoted(tag *string) string { return `"` + strings.Trim(aws.ToString(tag), `"`) + `"` }

func orNil(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func (s *Store) getS3(ctx context.Context, p place, span, tag string) (answer, error) {
	got, err := call(ctx, s, p, (*s3.Client).GetObject,
		&s3.GetObjectInput{Bucket: &p.bucket, Key: &p.key, Range: orNil(span), IfMatch: orNil(tag)})
	if err != nil {
		return answer{}, err
	}
	return answer{got.Body, aws.ToInt64(got.ContentLength), quoted(got.ETag), aws.ToString(got.ContentRange)}, nil
}

// Delete implements [objstore.Store].
func (s *Store) Delete(ctx context.Context, url string) error {
	p, err := s.bucket(url, "deleting")
	if err == nil {
		_, err = do(ctx, s, "delete", p, (*s3.Client).DeleteObject,
			&s3.DeleteObjectInput{Bucket: &p.bucket, Key: &p.key})
	}
	return err
}
