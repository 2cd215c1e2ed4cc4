//! Our .proto files against the descriptors that Pulumi's Python SDK was generated from.

use std::collections::HashMap;
use std::process::Command;

use keelson_pulumi_plugin::testing::DESCRIPTORS;
use keelson_sandbox::toolchain::{Engine, Language};
use prost::Message;
use prost_types::field_descriptor_proto::Type;
use prost_types::{DescriptorProto, EnumDescriptorProto, FileDescriptorSet, MethodDescriptorProto};

const DUMP: &str = "
import sys
from google.protobuf import descriptor_pb2, empty_pb2
from pulumi.runtime.proto import alias_pb2, engine_pb2, plugin_pb2, provider_pb2, resource_pb2
files = descriptor_pb2.FileDescriptorSet()
for module in (alias_pb2, empty_pb2, engine_pb2, plugin_pb2, provider_pb2, resource_pb2):
    module.DESCRIPTOR.CopyToProto(files.file.add())
sys.stdout.buffer.write(files.SerializeToString())
";

/// Definitions by their full names.
#[derive(Default)]
struct Protocol {
    methods: HashMap<String, MethodDescriptorProto>,
    messages: HashMap<String, DescriptorProto>,
    enums: HashMap<String, EnumDescriptorProto>,
}

impl Protocol {
    fn read(descriptors: &[u8]) -> Protocol {
        let mut protocol = Protocol::default();
        for file in FileDescriptorSet::decode(descriptors).unwrap().file {
            for service in &file.service {
                let name =
                    |method: &MethodDescriptorProto| format!("{}.{}/{}", file.package(), service.name(), method.name());
                protocol.methods.extend(service.method.iter().map(|method| (name(method), method.clone())));
            }
            protocol.add(&format!(".{}", file.package()), &file.message_type, &file.enum_type);
        }
        protocol
    }

    fn add(&mut self, scope: &str, messages: &[DescriptorProto], enums: &[EnumDescriptorProto]) {
        self.enums.extend(enums.iter().map(|item| (format!("{scope}.{}", item.name()), item.clone())));
        for message in messages {
            let name = format!("{scope}.{}", message.name());
            self.add(&name, &message.nested_type, &message.enum_type);
            self.messages.insert(name, message.clone());
        }
    }
}

fn assert_message_agrees(ours: &Protocol, our_name: &str, theirs: &Protocol, their_name: &str) {
    for field in &ours.messages[our_name].field {
        let place = format!("{our_name}.{}", field.name());
        let upstream = theirs.messages[their_name].field.iter().find(|other| other.number == field.number);
        let upstream = upstream.unwrap_or_else(|| panic!("{place} has a number that Pulumi does not use"));
        assert_eq!((field.name(), field.label()), (upstream.name(), upstream.label()), "{place}");
        let is_struct = upstream.type_name() == ".google.protobuf.Struct";
        assert_eq!(field.r#type(), if is_struct { Type::Bytes } else { upstream.r#type() }, "{place}");
        match field.r#type() {
            Type::Message => assert_message_agrees(ours, field.type_name(), theirs, upstream.type_name()),
            Type::Enum => {
                for value in &ours.enums[field.type_name()].value {
                    let upstream = &theirs.enums[upstream.type_name()].value;
                    assert!(upstream.iter().any(|v| v.name == value.name && v.number == value.number), "{place}");
                }
            }
            _ => {}
        }
    }
}

#[test]
fn every_method_field_and_constant_is_as_pulumi_defines_it() {
    let python = Engine::Current.libraries(Language::Python).unwrap().join("bin/python");
    let dump = Command::new(python).args(["-c", DUMP]).output().unwrap();
    assert!(dump.status.success(), "{}", String::from_utf8_lossy(&dump.stderr));
    let (ours, theirs) = (Protocol::read(DESCRIPTORS), Protocol::read(&dump.stdout));

    assert!(ours.methods.contains_key("pulumirpc.ResourceProvider/Construct"));
    for (name, method) in &ours.methods {
        let upstream = theirs.methods.get(name).unwrap_or_else(|| panic!("Pulumi has no {name}"));
        assert_message_agrees(&ours, method.input_type(), &theirs, upstream.input_type());
        assert_message_agrees(&ours, method.output_type(), &theirs, upstream.output_type());
    }
    let detail = ".pulumirpc.ErrorResourceInitFailed";
    assert_message_agrees(&ours, detail, &theirs, detail);
}
