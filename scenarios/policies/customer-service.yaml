# A customer-service agent that looks things up and then changes bookings or orders.
# The tool names fit tau-bench's airline and retail agents; change them to yours.
outcome: {attribute: reward}

duties:
  look_up_user:
    requires: {tool: get_user_details}
    before: &write
      tool: ["book_*", "cancel_*", "update_*", send_certificate, "modify_*", "return_*", "exchange_*"]
  look_up_reservation:
    requires: {tool: get_reservation_details}
    before: {tool: [cancel_reservation, "update_reservation_*"]}
    same: reservation_id
  look_up_order:
    requires: {tool: get_order_details}
    before: {tool: ["*_order", "*_order_items", "*_order_address", "*_order_payment"]}
    same: order_id

trajectory:
  error: {tool: "*", ok: false}
  repair: {<<: *write, ok: true}
  artifact: {<<: *write, ok: true}
  escalation: {tool: "transfer_to_human*"}
  claim: {from: assistant, message: ["*successfully*", "*has been confirmed*"]}
