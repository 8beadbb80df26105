//! The DynamoDB table, which has one item for a state's lock and one for its digest.

use serde_json::{Value as Json, json};
use ureq::http::Method;

use super::credentials::Keys;
use super::service::{Service, error_code};
use crate::engine::backend::web::Call;
use crate::lang::error::{Result, error};

pub struct Table {
    pub name: String,
    pub service: Service,
    /// `BUCKET/KEY`.
    pub lock_id: String,
}

impl Table {
    pub fn lock_record(&self, keys: &Keys) -> Result<Option<String>> {
        self.get(keys, &self.lock_id, "Info")
    }

    /// `false` if there is a lock already.
    pub fn put_lock(&self, keys: &Keys, record: &str) -> Result<bool> {
        let request = json!({
            "Item": {"LockID": {"S": self.lock_id}, "Info": {"S": record}},
            "ConditionExpression": "attribute_not_exists(LockID)",
        });
        Ok(self.ask(keys, "PutItem", request)?.is_some())
    }

    /// Deletes the lock if it still has this record.
    pub fn delete_lock(&self, keys: &Keys, record: &str) -> Result<()> {
        let request = json!({
            "Key": {"LockID": {"S": self.lock_id}},
            "ConditionExpression": "Info = :info",
            "ExpressionAttributeValues": {":info": {"S": record}},
        });
        self.ask(keys, "DeleteItem", request).map(drop)
    }

    /// The MD5 digest of the state that was last written, in hex.
    pub fn digest(&self, keys: &Keys) -> Result<Option<String>> {
        Ok(self.get(keys, &self.digest_id(), "Digest")?.filter(|digest| !digest.is_empty()))
    }

    pub fn put_digest(&self, keys: &Keys, digest: &str) -> Result<()> {
        let item = json!({"LockID": {"S": self.digest_id()}, "Digest": {"S": digest}});
        self.ask(keys, "PutItem", json!({"Item": item})).map(drop)
    }

    pub fn digest_id(&self) -> String {
        format!("{}-md5", self.lock_id)
    }

    fn get(&self, keys: &Keys, id: &str, attribute: &str) -> Result<Option<String>> {
        let answer = self.ask(keys, "GetItem", json!({"Key": {"LockID": {"S": id}}, "ConsistentRead": true}))?;
        Ok(answer.unwrap_or_default()["Item"][attribute]["S"].as_str().map(str::to_owned))
    }

    /// `None` if the request's condition does not hold.
    fn ask(&self, keys: &Keys, action: &str, mut request: Json) -> Result<Option<Json>> {
        request["TableName"] = self.name.as_str().into();
        let body = request.to_string();
        let mut call = Call::new(Method::POST, self.service.url.clone(), body.as_bytes());
        call.header("content-type", "application/x-amz-json-1.0");
        call.header("x-amz-target", format!("DynamoDB_20120810.{action}"));
        let reply = self.service.send(call, Some(keys))?;
        match reply.status {
            200 => serde_json::from_slice(&reply.body).map_err(|_| error!("dynamodb answered {action} without JSON")),
            _ if error_code(&reply) == "ConditionalCheckFailedException" => Ok(None),
            _ => Err(self.service.refusal(&reply, action)),
        }
    }
}
