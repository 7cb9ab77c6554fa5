// node verify.js github|stripe BODY SIGNATURE SECRET...: prints whether each secret verifies.
import { verify } from "@octokit/webhooks-methods";
import Stripe from "stripe";

const [library, body, signature, ...secrets] = process.argv.slice(2);

const verifiers = {
  github: (secret) => verify(secret, body, signature),
  stripe(secret) {
    try {
      return Boolean(Stripe.webhooks.constructEvent(body, signature, secret));
    } catch (error) {
      if (error instanceof Stripe.errors.StripeSignatureVerificationError) return false;
      throw error;
    }
  },
};

for (const secret of secrets) {
  console.log(String(await verifiers[library](secret)));
}
